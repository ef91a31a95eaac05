import type { Action } from '../../shared/actions.ts';
import type { YandexVm } from '../instance.ts';
import type { Session } from './action.ts';
import { attachDisk, createDisk, deleteDisk, detachDisk, updateDisk } from './disks.ts';
import { createVm, deleteVm } from './lifecycle.ts';
import { addNat, attachNic, detachNic, removeNat, updateNic } from './network.ts';
import { restart, setPower, startAfterDisk, stopForDisk } from './power.ts';
import { setLabels, setMetadata, setSshKeys, update } from './settings.ts';

export const ACTIONS: Action<Session, YandexVm, never>[] = [
  ...[createVm, deleteVm, setPower, restart, stopForDisk, startAfterDisk],
  ...[update, setLabels, setMetadata, setSshKeys],
  ...[createDisk, updateDisk, deleteDisk, attachDisk, detachDisk],
  ...[addNat, removeNat, updateNic, attachNic, detachNic],
];
