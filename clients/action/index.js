import { run } from './src/run.js';

const exitCode = await run(process.env);

// An abandoned connection attempt would keep the step alive, so leave as soon as the log is flushed.
process.stdout.write('', () => process.exit(exitCode));
