import type { Action } from '../../shared/actions.ts';
import type { IecVm } from '../server.ts';
import type { Session } from './action.ts';
import { changeOs, checkPassword, createVm } from './build.ts';
import { deleteEdgeCloud, deleteVm } from './delete.ts';
import { addNic, removeNic, setGroups } from './network.ts';
import { reboot, setPower } from './power.ts';
import { allocateIp, bindIp, releaseIp, unbindIp } from './public-ips.ts';
import { update } from './update.ts';

export const ACTIONS: Action<Session, IecVm, never>[] = [
  ...[createVm, changeOs, checkPassword, deleteVm, deleteEdgeCloud],
  ...[update, setPower, reboot],
  ...[addNic, removeNic, setGroups, allocateIp, bindIp, unbindIp, releaseIp],
];
