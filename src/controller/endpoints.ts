/** Keeps EndpointSlices for the Services that select VMs by an annotation. It runs only under --publish-endpoints. */
import { isDeepStrictEqual } from 'node:util';
import type { ComputeInstance } from '../api/kinds.ts';
import { ANNOTATIONS } from '../api/names.ts';
import { parseSelector } from '../api/selector.ts';
import { messageOf, unlessNotFound } from '../kube/errors.ts';
import { type Index, indexBy } from '../kube/index-by.ts';
import { Informer } from '../kube/informer.ts';
import { WorkQueue, type WorkResult } from '../kube/queue.ts';
import {
  endpointSlices,
  services as kubeServices,
  keyOf,
  type EndpointSlice,
  type Service,
} from '../kube/resources.ts';
import { canonical } from '../plan/digest.ts';
import { MANAGED_BY, SERVICE_NAME_LABEL, slicesFor } from '../plan/endpoints.ts';
import { failsProbe, isGuestUp } from '../plan/readiness.ts';
import { systemClock } from '../runtime/clock.ts';
import { keysIn } from './cluster.ts';
import type { Services } from './services.ts';
import { createQueue } from './shared/controller.ts';

const RECHECK_MS = 2000;

const selectorOf = ({ metadata }: Service) => metadata.annotations?.[ANNOTATIONS.selector];

const readyNamesIn = ({ endpoints }: EndpointSlice) =>
  (endpoints ?? []).flatMap(({ conditions, targetRef }) =>
    conditions?.ready && targetRef?.name ? targetRef.name : [],
  );

/** All of a ComputeInstance that its endpoints depend on. */
function lookOf(instance: ComputeInstance | undefined) {
  const { metadata, spec, status = {} } = instance ?? {};
  return [
    metadata?.labels,
    spec?.readinessProbe,
    status.networkInterfaces,
    status.address,
    status.probe?.result,
    isGuestUp(status),
  ];
}

export class EndpointsController {
  readonly queue: WorkQueue;
  readonly informers: [Informer<Service>, Informer<EndpointSlice>];
  readonly #services: Services;
  readonly #isOurs: (instance: ComputeInstance) => boolean;
  readonly #selectingIn: Index;
  readonly #slicesOfService: Index;
  readonly #slicesReadyWith: Index;

  constructor(services: Services, isOurs: (instance: ComputeInstance) => boolean) {
    const { cluster, log } = services;
    const options = { client: cluster.client, namespace: cluster.namespace, clock: systemClock, log };
    const all = new Informer({
      ...options,
      resource: kubeServices,
      // Most of a cluster's Services are none of ours.
      transform({ spec, status, metadata: { annotations, labels, ...metadata }, ...type }) {
        const isOurs = annotations?.[ANNOTATIONS.selector] !== undefined;
        return isOurs ? { ...type, metadata: { ...metadata, annotations }, spec } : { ...type, metadata };
      },
    });
    const slices = new Informer({
      ...options,
      resource: endpointSlices,
      labelSelector: `${MANAGED_BY.key}=${MANAGED_BY.value}`,
    });
    this.#services = services;
    this.#isOurs = isOurs;
    this.informers = [all, slices];
    this.#selectingIn = indexBy(all, (service) =>
      selectorOf(service) === undefined ? [] : [service.metadata.namespace ?? ''],
    );
    this.#slicesOfService = indexBy(slices, serviceKeysOf);
    this.#slicesReadyWith = indexBy(slices, (slice) => keysIn(slice.metadata, ...readyNamesIn(slice)));
    this.queue = createQueue(services, { name: 'endpointslice', process: (key) => this.#sync(key) });
  }

  isReadyEndpoint(instanceKey: string): boolean {
    return this.#slicesReadyWith(instanceKey).size > 0;
  }

  start(): void {
    const [all, slices] = this.informers;
    const onService = (...versions: (Service | undefined)[]) => {
      for (const each of versions)
        if (each && selectorOf(each) !== undefined) this.queue.add(keyOf(each.metadata));
    };
    const onSlice = (...versions: (EndpointSlice | undefined)[]) => {
      for (const key of versions.flatMap((each) => (each ? serviceKeysOf(each) : []))) this.queue.add(key);
    };
    all.onChange(onService);
    slices.onChange(onSlice);
    for (const service of all.values()) onService(service);
    onSlice(...slices.values());
    this.#services.cluster.instances.onChange((current, previous) => {
      const keys = this.#selectingIn((current ?? previous)?.metadata.namespace ?? '');
      if (keys.size > 0 && !isDeepStrictEqual(lookOf(current), lookOf(previous)))
        for (const key of keys) this.queue.add(key);
    });
  }

  /** Undefined if the annotation is not valid. The endpoints then stay as they are. */
  #selected(service: Service, selector: string): ComputeInstance[] | undefined {
    const { cluster, events } = this.#services;
    try {
      if (service.spec?.selector) throw new Error('The Service selects Pods too. Remove its spec.selector.');
      const isSelected = parseSelector(selector);
      return cluster
        .instancesAt(cluster.instancesOfNamespace(service.metadata.namespace ?? ''))
        .filter(({ metadata }) => isSelected(metadata.labels));
    } catch (error) {
      const message = `${ANNOTATIONS.selector}: ${messageOf(error)}`;
      events.record(service, { type: 'Warning', reason: 'InvalidSelector', message });
      return undefined;
    }
  }

  async #sync(key: string): Promise<WorkResult | undefined> {
    const { cluster, probes } = this.#services;
    const [all, slices] = this.informers;
    const service = all.get(key);
    const selector = service && !service.metadata.deletionTimestamp ? selectorOf(service) : undefined;
    const present = [...this.#slicesOfService(key)].flatMap((each) => slices.get(each) ?? []);
    const ready = new Set(present.flatMap(readyNamesIn));
    const listed = new Set(
      present.flatMap(({ endpoints }) => (endpoints ?? []).map(({ targetRef }) => targetRef?.name)),
    );
    const wanted: string[] = [];
    let keepsFailing = false;
    if (service && selector !== undefined) {
      // With a bad selector the same VMs stay, and still leave before they go down.
      const instances =
        this.#selected(service, selector) ?? cluster.instancesAt(keysIn(service.metadata, ...listed));
      // Only the shard that probes a VM knows how its last probe went, so the first VM's shard does the writing.
      const [first] = instances.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
      if (first && !this.#isOurs(first)) return undefined;
      keepsFailing = instances.some(
        ({ metadata, status = {} }) => ready.has(metadata.name) && failsProbe(status),
      );
      const backends = instances.map((instance) => ({
        instance,
        isReady: ready.has(instance.metadata.name),
        hasJustFailed: probes.hasJustFailed(keyOf(instance.metadata)),
      }));
      for (const slice of slicesFor(service, backends)) {
        wanted.push(slice.name);
        const { addressType, ports, endpoints } =
          present.find(({ metadata }) => metadata.name === slice.name) ?? {};
        if (canonical({ addressType, ports, endpoints }) !== canonical(slice.content))
          slices.remember(
            await cluster.client.apply(endpointSlices, {
              metadata: metadataFor(service, slice.name),
              ...slice.content,
            }),
          );
      }
    }
    for (const { metadata } of present)
      if (!wanted.includes(metadata.name))
        await unlessNotFound(cluster.client.delete(endpointSlices, metadata));
    // Another VM may pass its next probe, with no change of status to tell of it.
    return keepsFailing ? { requeueAfterMs: RECHECK_MS } : undefined;
  }
}

function serviceKeysOf({ metadata }: EndpointSlice): string[] {
  return keysIn(metadata, metadata.labels?.[SERVICE_NAME_LABEL]);
}

function metadataFor({ metadata: { namespace, name: owner, uid }, spec }: Service, name: string) {
  // kube-proxy passes over the slices of a headless Service by this label.
  const headless = spec?.clusterIP === 'None' && { 'service.kubernetes.io/headless': '' };
  return {
    ...{ namespace, name },
    labels: { [SERVICE_NAME_LABEL]: owner, [MANAGED_BY.key]: MANAGED_BY.value, ...headless },
    ownerReferences: [{ apiVersion: 'v1', kind: 'Service', name: owner, uid, controller: true }],
  };
}
