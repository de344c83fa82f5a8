import { afterCall, followUses } from '../intercept.js';
import { gpuOf, shapeOf, type Machine } from '../machine.js';
import type { CreateOptions } from '../provider.js';
import type { Limits } from '../reports/lifecycle.js';
import { field, positive, textField } from '../values.js';
import { isNodeOrPython, MINUTE_MS, type Vendor } from './vendor.js';

const DEFAULT_IDLE_MINUTES = 15;
const STOPPED_STATES = ['stopped', 'paused', 'archived', 'destroyed', 'error'];

const isFromImage = ({ image, snapshotId, templateId }: CreateOptions) => Boolean(image && !snapshotId && !templateId);
const sizeInGiB = (cpu: unknown, memory: unknown): Machine['size'] => shapeOf(cpu, Number(memory) * 1024);

/** An interval of 0 means never. */
const idleLimit = (minutes: unknown): Limits => ({ idleMs: positive(Number(minutes) * MINUTE_MS) });

/** Daytona's `timeout` is how long to wait for the create, and not a lifetime. */
export const daytona: Vendor = {
  honors: { envs: true, image: true, name: true, runtime: isNodeOrPython, templateId: true },

  sizing: {
    largest: 'lg',
    unsupportedReason: (options) => (isFromImage(options) ? undefined : 'takes a size only with image, and without snapshotId or templateId'),
    options: ({ vcpus, memoryMiB }) => ({ resources: { cpu: vcpus, memory: memoryMiB / 1024 } }),
  },

  machine(options) {
    const resources: unknown = isFromImage(options) ? options.resources : undefined;
    return {
      size: resources ? sizeInGiB(field(resources, 'cpu') ?? 1, field(resources, 'memory') ?? 1) : undefined,
      gpu: gpuOf(field(resources, 'gpuType'), field(resources, 'gpu')) ?? gpuOf(options.gpu),
    };
  },

  limits: (options) => idleLimit(options.autoStopInterval ?? DEFAULT_IDLE_MINUTES),

  read(instance) {
    const interval = field(instance, 'autoStopInterval');
    return {
      machine: { size: sizeInGiB(field(instance, 'cpu'), field(instance, 'memory')), gpu: gpuOf(field(instance, 'gpuType'), field(instance, 'gpu')) },
      limits: typeof interval === 'number' ? idleLimit(interval) : undefined,
      isStopped: STOPPED_STATES.includes(textField(instance, 'state')),
      isRunning: textField(instance, 'state') === 'started',
    };
  },

  follow(instance, lifecycle) {
    afterCall(instance, 'setAutostopInterval', ({ args }) => lifecycle().idleFor(idleLimit(args[0]).idleMs));
    afterCall(instance, 'start', () => lifecycle().resume());
    afterCall(instance, 'stop', () => lifecycle().pause());
    afterCall(instance, 'pause', () => lifecycle().pause());
    afterCall(instance, 'delete', () => lifecycle().stop());
    followUses(instance, lifecycle, ['refreshActivity']);
    for (const tool of ['process', 'fs', 'git', 'codeInterpreter', 'computerUse']) followUses(field(instance, tool), lifecycle);
  },
};
