/** The two calls that write a VM's system disk. */
import type { GuestData, Progress, Receipt } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { DONE, PENDING, UNSENT } from '../../shared/actions.ts';
import { encodedSecret } from '../../shared/transport.ts';
import { markerName } from '../marker.ts';
import { isBootDisk } from '../server.ts';
import { action, vmAction, whenOverdue } from './action.ts';

/** As long as Huawei's Terraform provider waits for a server. */
const BUILD_PATIENCE_MS = 30 * 60_000;

const base64 = ({ userData }: GuestData) => userData && Buffer.from(userData).toString('base64');

const secretsIn = (guest: GuestData) =>
  [...encodedSecret(base64(guest)), guest.adminPassword].filter((text) => text !== undefined);

function refuseWeakPassword({ adminPassword: password }: GuestData): void {
  if (password === undefined) return;
  const kinds = [/[a-z]/, /[A-Z]/, /\d/, /[^a-zA-Z\d]/].filter((kind) => kind.test(password));
  const rules: [isBroken: boolean, rule: string][] = [
    [password.length < 8 || password.length > 26, 'have 8 to 26 characters'],
    [kinds.length < 3, 'have three of these: lower case, upper case, digits and signs'],
    [
      /root|toor|administrator|rotartsinimda/i.test(password),
      "not hold the admin's user name, forwards or backwards",
    ],
  ];
  const [, rule] = rules.find(([isBroken]) => isBroken) ?? [];
  if (rule !== undefined) throw new CloudError('invalid', `spec.adminPassword must ${rule}`);
}

/** Sends nothing. Only a step gets to see the password, and a replacement has to judge it before it deletes. */
export const checkPassword = action<object>('checkPassword', {
  check: (_session, _args, { acceptedForMs }) => (acceptedForMs === undefined ? UNSENT : DONE),
  send(_session, _args, { guest }) {
    refuseWeakPassword(guest);
    return Promise.resolve({});
  },
});

export interface CreateArgs {
  /** IEC's own fields, but for the name, the guest's data and those below. */
  server: Record<string, unknown>;
  network: { vpcId: string; subnetIds: string[] };
  coverage: { siteId: string; poolId?: string; operator?: string; policy: string };
}

/** Huawei's Terraform provider and its SDK disagree on these. `isMixed` gives the fields of both, else the SDK's. */
function placement({ network, coverage }: CreateArgs, isMixed: boolean) {
  const { siteId, poolId, operator, policy } = coverage;
  const subnets = network.subnetIds.map((id) => ({ id }));
  const demand = { pool_id: poolId, ...(isMixed && { operator, demand_count: 1 }) };
  return {
    net_config: { vpc_id: network.vpcId, subnets, ...(isMixed && { nic_num: subnets.length }) },
    coverage: {
      coverage_level: isMixed ? 'SITE' : 'site',
      coverage_policy: policy,
      coverage_sites: [{ site: siteId, demands: [demand] }],
    },
  };
}

const isInvalid = (error: unknown): error is CloudError =>
  error instanceof CloudError && error.kind === 'invalid';

/** A refused call has made nothing, so the other form can follow it at once. */
async function inEitherForm(submit: (isMixed: boolean) => Promise<Receipt>): Promise<Receipt> {
  try {
    return await submit(true);
  } catch (first) {
    if (!isInvalid(first)) throw first;
    return submit(false).catch((second: unknown) => {
      if (!isInvalid(second) || second.message === first.message) throw second;
      throw new CloudError('invalid', `${first.message} In the SDK's form: ${second.message}`);
    });
  }
}

export const createVm = action<CreateArgs>('createVm', {
  check({ servers }, _args, context): Progress {
    const { vm, vmId } = context;
    if (vmId === undefined) return UNSENT;
    if (!vm && servers.hasSeen(vmId))
      return { state: 'overtaken', why: 'The VM vanished while it was being built' };
    // IEC answers 404 for a while after it has accepted the call.
    if (!vm) return whenOverdue(context, BUILD_PATIENCE_MS);
    if (vm.activity.kind === 'busy') return PENDING;
    return vm.fault === undefined ? DONE : { state: 'failed', why: vm.fault };
  },

  async send({ api }, args, { owner, attempt, guest }) {
    refuseWeakPassword(guest);
    const server = {
      ...args.server,
      name: markerName(owner, attempt.id),
      with_prefix: false,
      count: 1,
      user_data: base64(guest),
      admin_pass: guest.adminPassword,
    };
    const receipt = await inEitherForm((isMixed) => {
      const body = { server: { ...server, ...placement(args, isMixed) } };
      return api.submit({ method: 'POST', path: 'cloudservers', body, secrets: secretsIn(guest) }, attempt);
    });
    if (receipt.resourceId) return receipt;
    throw new CloudError('unavailable', 'IEC did not say which VM it makes.', { unclear: true });
  },
});

interface ChangeOsArgs {
  imageId: string;
  keyName: string;
  setsUserData: boolean;
  /** What the VM has before. Either one changing tells that the call has had its effect. */
  from: { diskId?: string; imageId?: string };
}

export const changeOs = vmAction<ChangeOsArgs>('changeOs', {
  progress({ imageId, from }, context) {
    const { vm, attempt } = context;
    if (attempt && vm.fault !== undefined) return { state: 'failed', why: vm.fault };
    const diskId = vm.attachments.find(isBootDisk)?.id;
    const hasNewDisk = diskId !== undefined && diskId !== from.diskId;
    if (hasNewDisk && !attempt)
      return { state: 'overtaken', why: 'Someone else gave the VM a new system disk' };
    const hasNewImage = vm.imageId === imageId && from.imageId !== imageId;
    // A stopped VM may show no task while its disk is being replaced.
    return attempt && (hasNewDisk || hasNewImage) ? DONE : whenOverdue(context, BUILD_PATIENCE_MS);
  },

  request({ imageId, keyName, setsUserData }, { vm, guest }) {
    const metadata = setsUserData ? { user_data: base64(guest) ?? '' } : undefined;
    const body = { image_id: imageId, key_name: keyName, metadata };
    return { method: 'POST', path: `cloudservers/${vm.id}/change-os`, body, secrets: secretsIn(guest) };
  },
});
