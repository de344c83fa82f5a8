// The heap over many creates while AutoPilot is down. None is destroyed, so none may be forgotten for that reason.
import { setImmediate } from 'node:timers/promises';
import { costgraph } from '@costgraph/computesdk';
import { createOptions, instantProvider, startServer } from './workload.js';

const CREATES = 200_000;
const SAMPLE_EVERY = 20_000;

const { baseUrl, stop } = await startServer();
await stop();
const cg = costgraph({ apiKey: 'key', baseUrl, providers: ['modal', 'vercel', 'northflank'].map(instantProvider) });

console.log('Heap after garbage collection, with the server down:');
for (let run = 0; run <= CREATES; run++) {
  if (run % SAMPLE_EVERY === 0) {
    globalThis.gc();
    console.log(`  ${String(run).padStart(6)} creates  ${(process.memoryUsage().heapUsed / 2 ** 20).toFixed(1)} MiB`);
  }
  await cg.instances.create(createOptions(run));
  await setImmediate();
}
