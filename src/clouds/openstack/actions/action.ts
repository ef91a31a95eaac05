/** What all of OpenStack's actions share. */
import type { Power } from '../../../api/operation.ts';
import type { HttpMethod } from '../../../http/client.ts';
import type { Call, Progress, Receipt, StepContext } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { defineAction, type Behaviour } from '../../shared/actions.ts';
import type { Server } from '../server.ts';
import { path, type OpenStackClient, type RequestOptions, type Service } from '../session/client.ts';

export type Context = StepContext<Server>;

/** The states in which Nova attaches and detaches things. */
export const HOT_PLUG_STATES: Power[] = ['Running', 'Stopped', 'Paused'];

export const VM_GONE: Progress = { state: 'overtaken', why: 'Someone else deleted the VM' };

export function action<Args extends object>(
  name: string,
  behaviour: Behaviour<OpenStackClient, Server, Args>,
) {
  return defineAction(name, behaviour);
}

/** An action that has no meaning without the VM. */
export function serverAction<Args extends object>(
  name: string,
  behaviour: {
    check(api: OpenStackClient, args: Args, context: Context & { vm: Server }): Progress | Promise<Progress>;
    send(api: OpenStackClient, args: Args, call: Call<Server> & { vm: Server }): Promise<Receipt>;
  },
) {
  return action<Args>(name, {
    check: (api, args, { vm, ...context }) => (vm ? behaviour.check(api, args, { ...context, vm }) : VM_GONE),
    send(api, args, { vm, ...call }) {
      if (!vm) throw new CloudError('notFound', 'The VM is gone.');
      return behaviour.send(api, args, { ...call, vm });
    },
  });
}

type Request = [service: Service, method: HttpMethod, path: string, body?: object, options?: RequestOptions];

/** Sends a call that changes something, unless the time that was recorded for it has passed. */
export async function submit(api: OpenStackClient, { attempt }: Call, ...request: Request): Promise<Receipt> {
  const [service, method, address, body, options] = request;
  const notAfter = Date.parse(attempt.notAfter);
  const reply = await api.request<Record<string, { id?: unknown } | null> | undefined>(
    service,
    method,
    address,
    {
      ...options,
      body,
      notAfter,
    },
  );
  const id = Object.values(reply.body ?? {})[0]?.id;
  return { requestId: reply.requestId, resourceId: typeof id === 'string' ? id : undefined };
}

export function submitServerAction(
  api: OpenStackClient,
  call: Call<Server> & { vm: Server },
  body: object,
  options?: RequestOptions,
): Promise<Receipt> {
  return submit(api, call, 'compute', 'POST', path`/servers/${call.vm.id}/action`, body, options);
}

/** For a call whose status code misleads about whether trying again could help. */
export async function treating(
  from: CloudError['kind'],
  to: CloudError['kind'],
  call: Promise<Receipt>,
): Promise<Receipt> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof CloudError) || error.kind !== from) throw error;
    throw new CloudError(to, error.message, { requestId: error.requestId, cause: error });
  }
}

/** A reply that names nothing leaves it open whether the thing was made. */
export function expectingId(receipt: Receipt): Receipt {
  if (receipt.resourceId !== undefined) return receipt;
  throw new CloudError('unavailable', 'The cloud accepted the call, but did not say what it made.', {
    unclear: true,
    requestId: receipt.requestId,
  });
}

export function unexplained({ attempt }: Context, where = ''): string {
  const request = attempt?.requestId ? ` Quote the request ${attempt.requestId} to its admin.` : '';
  return `it gives no reason${where}.${request}`;
}
