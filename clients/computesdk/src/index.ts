export { costgraph, type CostGraphProvider } from './costgraph.js';
export { BudgetExceededError, CostGraphError, type CostGraphErrorCode } from './errors.js';
export type { CostGraphOptions } from './options.js';
export type { CreateOptions, Provider } from './provider.js';
export type { Spool } from './reports/spool.js';
export type { SizeClass } from './sizes/classes.js';
export { InstanceSizeError } from './sizes/error.js';
export type { SizeResolution } from './sizes/resolution.js';
