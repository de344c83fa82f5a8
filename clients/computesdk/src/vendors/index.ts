import { beam } from './beam.js';
import { blaxel } from './blaxel.js';
import { cloudflare } from './cloudflare.js';
import { codesandbox } from './codesandbox.js';
import { daytona } from './daytona.js';
import { e2b } from './e2b.js';
import { modal } from './modal.js';
import { namespace } from './namespace.js';
import { northflank } from './northflank.js';
import { runloop } from './runloop.js';
import type { Vendor } from './vendor.js';
import { vercel } from './vercel.js';

/** The vendors that we know, by normalized provider name. */
export const VENDORS: ReadonlyMap<string, Vendor> = new Map(
  Object.entries({ beam, blaxel, cloudflare, codesandbox, daytona, e2b, modal, namespace, northflank, runloop, vercel }),
);
