import type { CreateOptions } from '../provider.js';
import { SHAPES, type Shape, type SizeClass } from './classes.js';

/** How to ask for a standard size from a provider whose package knows nothing of them. */
export interface Mapping {
  /** Smaller requests are raised to this. */
  smallest?: SizeClass;
  largest?: SizeClass;
  /** Why the provider cannot size this particular create, if it cannot. */
  unsupportedReason?(options: CreateOptions): string | undefined;
  options(shape: Shape, size: SizeClass): Record<string, unknown>;
}

const NORTHFLANK_PLANS: Record<SizeClass, string> = {
  xs: 'nf-compute-100-1',
  sm: 'nf-compute-100-2',
  md: 'nf-compute-200',
  lg: 'nf-compute-400',
  xl: 'nf-compute-800-16',
  '2xl': 'nf-compute-1600-32',
};

const RUNLOOP_PRESETS: Partial<Record<SizeClass, string>> = { sm: 'SMALL', md: 'MEDIUM' };

/** The mappings, by normalized provider name. E2B is absent because its sizes belong to templates. */
export const MAPPINGS: ReadonlyMap<string, Mapping> = new Map(
  Object.entries<Mapping>({
    beam: {
      largest: 'xl',
      options: ({ vcpus, memoryMiB }) => ({ cpu: vcpus, memory: memoryMiB }),
    },
    daytona: {
      largest: 'lg',
      unsupportedReason: ({ image, snapshotId, templateId }) =>
        image && !snapshotId && !templateId ? undefined : 'takes a size only with image, and without snapshotId or templateId',
      options: ({ vcpus, memoryMiB }) => ({ resources: { cpu: vcpus, memory: memoryMiB / 1024 } }),
    },
    modal: {
      // Modal counts physical cores, of two vCPUs each.
      options: ({ vcpus, memoryMiB }) => ({ cpu: vcpus / 2, cpuLimit: vcpus / 2, memoryMiB }),
    },
    northflank: {
      options: (_shape, size) => ({ deploymentPlan: NORTHFLANK_PLANS[size] }),
    },
    runloop: {
      smallest: 'sm',
      options: ({ vcpus, memoryMiB }, size) => ({
        launch_parameters: RUNLOOP_PRESETS[size]
          ? { resource_size_request: RUNLOOP_PRESETS[size] }
          : // The vendor reads custom_gb_memory, although ComputeSDK's types say custom_memory_gb.
            { resource_size_request: 'CUSTOM_SIZE', custom_cpu_cores: vcpus, custom_gb_memory: memoryMiB / 1024 },
      }),
    },
    vercel: {
      smallest: 'sm',
      largest: 'xl',
      options: ({ vcpus }) => ({ resources: { vcpus } }),
    },
  }),
);

/** The size that the provider creates for a request, or undefined if the request is above its largest. */
export function sizeCreated({ smallest = 'xs', largest = '2xl' }: Mapping, size: SizeClass): SizeClass | undefined {
  const { memoryMiB } = SHAPES[size];
  if (memoryMiB > SHAPES[largest].memoryMiB) return undefined;
  return memoryMiB < SHAPES[smallest].memoryMiB ? smallest : size;
}
