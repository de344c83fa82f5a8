import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Notify } from '../errors.js';
import type { Spool, SpoolStore } from '../reports/spool.js';
import { errorMessage, field } from '../values.js';

const MAX_REPORTS = 100_000;
const REPORT_NAME = /^\d{13}-[\w-]+\.json$/;

/** A file that is still unreadable at this age was cut short by a crash, and is not being written. */
const WRITE_GRACE_MS = 60_000;

/** Keeps each report in a folder until the server has it. Any number of processes may share the folder. */
export function fileSpool(folder: string | URL | undefined): Spool {
  const path = (folder instanceof URL ? fileURLToPath(folder) : (folder ?? '')).trim().replace(/^~(?=$|[/\\])/, homedir);
  return {
    open(owner, notify) {
      if (path) return new FileStore(resolve(path, createHash('sha256').update(owner).digest('hex').slice(0, 16)), notify);
      notify('bad_option', 'fileSpool was given no folder. Reports are kept only in memory.');
      return undefined;
    },
  };
}

/**
 * Each report is a file of its own, which is never changed. The server ignores repeats, so any process may send any
 * file and then delete it, and there are no locks to go stale.
 */
class FileStore implements SpoolStore {
  readonly #folder: string;
  readonly #notify: Notify;
  /** The number of files at the last listing, corrected for what this process has done since. */
  #count = 0;
  #isFailing = false;

  constructor(folder: string, notify: Notify) {
    this.#folder = folder;
    this.#notify = notify;
  }

  save(event: object): string | undefined {
    const name = `${String(Date.now()).padStart(13, '0')}-${randomUUID()}.json`;
    try {
      if (this.#count >= MAX_REPORTS) throw new Error(`it holds ${MAX_REPORTS} reports`);
      this.#write(name, JSON.stringify(event));
    } catch (error) {
      this.#fail('Reports are kept only in memory, because the spool cannot be written', error);
      return undefined;
    }
    this.#isFailing = false;
    this.#count++;
    return name;
  }

  remove(name: string): void {
    this.#count--;
    try {
      unlinkSync(join(this.#folder, name));
    } catch (error) {
      if (!isMissing(error)) this.#fail('A report that was sent could not be removed from the spool', error);
    }
  }

  async list(): Promise<string[]> {
    try {
      const names = (await readdir(this.#folder)).filter((name) => REPORT_NAME.test(name));
      this.#count = names.length;
      return names.sort();
    } catch (error) {
      if (isMissing(error)) this.#count = 0;
      else this.#fail('The spool cannot be read', error);
      return [];
    }
  }

  async read(name: string): Promise<object | undefined> {
    try {
      const event: unknown = JSON.parse(await readFile(join(this.#folder, name), 'utf8'));
      if (typeof field(event, 'type') !== 'string') throw new SyntaxError('it is not a report');
      return event as object;
    } catch (error) {
      if (error instanceof SyntaxError) this.#discardIfOld(name, error);
      else if (!isMissing(error)) this.#fail('The spool cannot be read', error);
      return undefined;
    }
  }

  /** The folder is made on first use, and again if something has cleaned it away. */
  #write(name: string, json: string): void {
    const write = () => writeFileSync(join(this.#folder, name), json, { mode: 0o600 });
    try {
      write();
    } catch (error) {
      if (!isMissing(error)) throw error;
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      write();
    }
  }

  #discardIfOld(name: string, error: SyntaxError): void {
    if (Date.now() - parseInt(name, 10) < WRITE_GRACE_MS) return;
    this.#notify('reports_dropped', `Dropped the unreadable report ${join(this.#folder, name)}: ${error.message}`, error);
    this.remove(name);
  }

  /** A full disk fails every report, so only the first of a run of failures is told. */
  #fail(problem: string, error: unknown): void {
    if (!this.#isFailing) this.#notify('spool_failed', `${problem}: ${errorMessage(error)}`, error);
    this.#isFailing = true;
  }
}

function isMissing(error: unknown): boolean {
  return field(error, 'code') === 'ENOENT';
}
