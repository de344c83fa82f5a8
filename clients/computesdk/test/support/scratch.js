import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** An empty folder that lasts until the test ends. */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'costgraph-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
