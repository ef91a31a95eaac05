import type { Action } from '../../shared/actions.ts';
import type { GceVm } from '../instance.ts';
import type { Session } from './action.ts';
import {
  attachDisk,
  createDisk,
  deleteDisk,
  detachDisk,
  growDisk,
  labelDisk,
  setAutoDelete,
} from './disks.ts';
import { setLabels, setMetadata, setSshKeys, setTags, setUserData } from './entries.ts';
import { createVm, deleteVm } from './lifecycle.ts';
import { addAccess, deleteAccess, patchNic, setPtr, setSecurityPolicy } from './network.ts';
import { reset, setPower } from './power.ts';
import { applySettings, tryScheduling } from './settings.ts';

export const ACTIONS: Action<Session, GceVm, never>[] = [
  ...[createVm, deleteVm, setPower, reset, applySettings, tryScheduling],
  ...[setLabels, setMetadata, setSshKeys, setTags, setUserData],
  ...[createDisk, growDisk, labelDisk, deleteDisk, attachDisk, detachDisk, setAutoDelete],
  ...[patchNic, addAccess, deleteAccess, setPtr, setSecurityPolicy],
];
