// Compiled by package.test.js, and never run.
import { daytona } from '@computesdk/daytona';
import { northflank } from '@computesdk/northflank';
import { costgraph } from '@costgraph/computesdk';
import { compute } from 'computesdk';

const cg = costgraph({ apiKey: '', providers: [daytona({}), northflank({ token: '', projectId: '' })] });
compute.setConfig({ provider: cg });

const sandbox = await cg.instances.create({ sizeClass: 'md', image: 'python:3.12' });
export const output: string = (await sandbox.runCommand('ls')).stdout;
// @ts-expect-error: the sandbox has the providers' own type
export const wrong: number = sandbox.getInstance;
