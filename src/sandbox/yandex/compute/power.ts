import type { Routes } from '../../simulator/router.ts';
import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { CODE } from '../errors.ts';
import { Empty } from '../messages.ts';
import type { Instance } from '../model.ts';
import { judge, NO_RESPONSE, type OperationType, type Work } from '../operations.ts';
import { checkCapacity } from './limits.ts';
import { boot, checkStatus, halt, instanceResponse, operateOn } from './state.ts';

function planNothing({ settings }: Cloud, { id, status }: Instance, response: object): Work {
  return {
    doom: judge(settings.redundantPower, CODE.failedPrecondition, `Instance ${id} is already ${status}`),
    finish: () => ({ response }),
  };
}

function planStart(cloud: Cloud, instance: Instance): Work {
  if (instance.status === 'RUNNING') return planNothing(cloud, instance, instanceResponse(instance));
  checkStatus(instance, 'STOPPED');
  return {
    doom: checkCapacity(cloud, instance.zoneId),
    begin: () => (instance.status = 'PROVISIONING'),
    *finish() {
      instance.status = 'STARTING';
      yield cloud.settings.stepMs;
      boot(cloud, instance);
      return instanceResponse(instance);
    },
    undo: () => (instance.status = 'STOPPED'),
  };
}

function planFromRunning(instance: Instance, meanwhile: 'STOPPING' | 'RESTARTING', end: () => void): Work {
  checkStatus(instance, 'RUNNING');
  return {
    begin: () => (instance.status = meanwhile),
    finish() {
      end();
      return { response: NO_RESPONSE };
    },
    undo: () => (instance.status = 'RUNNING'),
  };
}

function planStop(cloud: Cloud, instance: Instance): Work {
  if (instance.status === 'STOPPED') return planNothing(cloud, instance, NO_RESPONSE);
  return planFromRunning(instance, 'STOPPING', () => halt(cloud, instance));
}

function planRestart(cloud: Cloud, instance: Instance): Work {
  return planFromRunning(instance, 'RESTARTING', () => boot(cloud, instance));
}

function verb(type: OperationType, plan: (cloud: Cloud, instance: Instance) => Work) {
  return (call: Call, id: string) => {
    call.body(Empty);
    return operateOn(call, id, type, (instance) => plan(call.cloud, instance));
  };
}

export const powerRoutes: Routes<Call> = {
  'POST /instances/:id:start': verb('StartInstance', planStart),
  'POST /instances/:id:stop': verb('StopInstance', planStop),
  'POST /instances/:id:restart': verb('RestartInstance', planRestart),
};
