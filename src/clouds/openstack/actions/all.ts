import type { Action } from '../../shared/actions.ts';
import type { Server } from '../server.ts';
import type { OpenStackClient } from '../session/client.ts';
import { createServer, rebuild } from './build.ts';
import { deleteServer, purgeServer } from './delete.ts';
import { attachPort, deletePort, detachPort, providePort, updatePort } from './ports.ts';
import { reboot, setPower } from './power.ts';
import { allocateFloatingIp, markFloatingIp, moveFloatingIp, releaseFloatingIp } from './public-ips.ts';
import { confirmResize, resize } from './resize.ts';
import { setMetadata, setPassword, setProperty, setTags } from './settings.ts';
import {
  attachVolume,
  awaitVolume,
  createVolume,
  deleteVolume,
  detachVolume,
  extendVolume,
  keepVolume,
  markVolume,
  retypeVolume,
} from './volumes.ts';

/** A stored operation may name any of these, so none is ever renamed or removed. */
export const ACTIONS: Action<OpenStackClient, Server, never>[] = [
  ...[createServer, rebuild, deleteServer, purgeServer, setPower, reboot, resize, confirmResize],
  ...[setProperty, setMetadata, setTags, setPassword],
  ...[
    createVolume,
    awaitVolume,
    attachVolume,
    detachVolume,
    keepVolume,
    extendVolume,
    retypeVolume,
    markVolume,
    deleteVolume,
  ],
  ...[providePort, updatePort, attachPort, detachPort, deletePort],
  ...[allocateFloatingIp, moveFloatingIp, markFloatingIp, releaseFloatingIp],
];
