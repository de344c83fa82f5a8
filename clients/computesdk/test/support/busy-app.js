// Creates and destroys sandboxes until it is killed, and prints a line as each call returns.
import { writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { costgraph } from '@costgraph/computesdk';
import { fileSpool } from '@costgraph/computesdk/node';
import { fakeProvider } from './provider.js';

const { connection, folder } = JSON.parse(process.argv[2]);
const cg = costgraph({ ...connection, providers: [fakeProvider('modal')], spool: fileSpool(folder) });

for (let count = 0; ; count++) {
  const sandbox = await cg.instances.create({ sizeClass: 'md', name: `${process.pid}-${count}` });
  writeSync(1, `started ${sandbox.sandboxId}\n`);
  await sandbox.destroy();
  writeSync(1, `stopped ${sandbox.sandboxId}\n`);
  await setTimeout(2);
}
