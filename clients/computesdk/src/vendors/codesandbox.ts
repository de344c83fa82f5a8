import { shapeOf } from '../machine.js';
import { field, textField } from '../values.js';
import type { Vendor } from './vendor.js';

export const codesandbox: Vendor = {
  honors: { templateId: true },
  // vmTier is one of the SDK's VMTier objects, or the name of one.
  machine: ({ vmTier }) => ({ size: shapeOf(field(vmTier, 'cpuCores'), Number(field(vmTier, 'memoryGiB')) * 1024) ?? textField(vmTier) }),
};
