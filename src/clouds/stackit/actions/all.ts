import type { Action } from '../../shared/actions.ts';
import type { StackitVm } from '../server.ts';
import type { Session } from './action.ts';
import { createServer, deleteServer } from './lifecycle.ts';
import {
  attachNic,
  bindPublicIp,
  createNic,
  createPublicIp,
  detachNic,
  setGroups,
  unbindPublicIp,
} from './network.ts';
import { deletePart, relabel } from './parts.ts';
import { reboot, setPower } from './power.ts';
import { resize, setServiceAccount, update } from './settings.ts';
import { attachVolume, createVolume, detachVolume, growVolume, keepVolume } from './volumes.ts';

export const ACTIONS: Action<Session, StackitVm, never>[] = [
  ...[createServer, deleteServer, setPower, reboot],
  ...[update, resize, setServiceAccount, relabel, deletePart],
  ...[createVolume, growVolume, attachVolume, detachVolume, keepVolume],
  ...[createNic, setGroups, attachNic, detachNic, createPublicIp, bindPublicIp, unbindPublicIp],
];
