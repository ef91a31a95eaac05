import { choice, integer, list, object, optional, reported, time, word, type Static } from './schema.ts';

/** Every reason that a condition can give, with its meaning. The reference page lists them. */
export const REASONS = {
  UpToDate: 'The VM equals the spec.',
  Progressing: 'An operation is under way. The message names the step.',
  WaitingForSlot: 'The account already runs `limits.concurrentOperations` operations.',
  WaitingForCloud: "The cloud's list of VMs is incomplete or behind, so a missing VM proves nothing yet.",
  VmBusy: "Someone else's migration, resize, rescue or lock is being waited out.",
  CloudUnavailable: 'The cloud does not answer, throttles us or fails. Drover keeps trying.',
  Paused: 'The paused annotation is set. Remove it to go on.',
  DeferredWhileShelved: 'A change needs the VM awake, and is made when it next wakes.',
  DeferredWhileSuspended: 'Likewise, for a suspended VM.',
  DeferredWhileStopped: 'Likewise, for a change that needs a running guest.',
  DeferredWhilePaused: 'Likewise, for a VM that someone paused in the cloud.',
  AwaitingApproval: 'Read `status.plan`, then put its id into the approve annotation.',
  UpdateForbidden: '`updatePolicy` says Never for a change. Revert the change, or allow it.',
  DeletionProtected: '`deletionProtection` refuses a deletion or a change that erases.',
  Drifted: 'The VM differs, and `drift: Report` or `mode: Observe` leaves it so. See `status.plan`.',
  Unsupported: 'The cloud cannot honour the field that the message names.',
  ReferenceNotFound: 'A name or id matches nothing. The message gives the nearest names.',
  ReferenceAmbiguous: 'A name matches several things. Use one of the ids in the message.',
  InUse: 'A disk, port or address is in use elsewhere.',
  QuotaExceeded: 'The project lacks quota. Drover tries again with back-off.',
  OperationFailed: "The cloud refused or failed an operation. The message has the cloud's reason.",
  TimedOut: 'An operation has outlasted `timeouts`. Drover still watches it.',
  VmInError: 'The cloud reports the VM as broken. The reboot-at annotation asks for a hard reboot.',
  RunLimitReached: 'The cloud stopped or deleted the VM at the end of its run time, and Drover leaves it so.',
  Lost: 'The VM was deleted outside Drover, and `onExternalDeletion` is Report.',
  OwnedElsewhere: "The VM carries another object's or another cluster's marker. See `adopt.takeOver`.",
  DuplicateFound:
    "Several VMs carry this object's marker. Delete the extra ones, or take the marker off them.",
  AccountNotReady: "The CloudAccount is missing or not Ready. The message repeats the account's.",
  AccountChanged: 'The credentials now lead to another project or region than the one that holds the VM.',
  InvalidSpec: 'The object was stored under a CRD with other rules, and this release cannot use it.',
  CrdOutdated: 'The installed CRDs are older than the operator. Apply the CRDs of its release.',
  Connected: 'CloudAccount: the login and the list of VMs work.',
  SecretNotFound: 'CloudAccount: its Secret does not exist.',
  InvalidCredentials: 'CloudAccount: the credentials cannot be read, or the cloud turns them down.',
  EndpointRefused: "CloudAccount: the operator's endpoint guard refuses one of the cloud's addresses.",
} as const;

export type Reason = keyof typeof REASONS;

const condition = object('One aspect of the state, as kstatus defines it.', {
  type: word<'Ready' | 'Reconciling' | 'Stalled'>(
    'Ready: all is as the spec says. Reconciling: Drover is working or waiting. Stalled: a person must act.',
  ),
  status: choice('Whether it holds.', ['True', 'False', 'Unknown']),
  reason: word<Reason>('Why, in one word.'),
  message: reported('What is happening, and the way out.'),
  observedGeneration: optional(integer('The generation of the spec that this describes.')),
  lastTransitionTime: time('When `status` last changed.'),
});

export const conditions = list(
  'Ready, and at most one of Reconciling and Stalled, whose reason Ready then repeats.',
  condition,
  { keyedBy: 'type' },
);

export type Condition = Static<typeof condition>;
