import type { ComputeInstance } from '../api/kinds.ts';
import { API_VERSION, GROUP } from '../api/names.ts';
import { addressesOf, familyOf, isGuestUp } from './readiness.ts';

/** The EndpointSlices of a Service whose annotation selects VMs. */

export const MANAGED_BY = { key: 'endpointslice.kubernetes.io/managed-by', value: GROUP };
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
/** The most that the API takes. */
const SLICE_SIZE = 1000;

export interface ServiceFacts {
  metadata: { name: string; uid: string };
  spec?: {
    ipFamilies?: string[];
    ports?: {
      name?: string;
      protocol?: string;
      appProtocol?: string;
      port: number;
      targetPort?: number | string;
    }[];
  };
}

export interface Backend {
  instance: ComputeInstance;
  /** It is a ready endpoint of this Service now. */
  isReady: boolean;
  hasJustFailed: boolean;
}

/** If every probe fails, the likelier cause is the operator's own way to the VMs. So nothing changes. */
function readyAmong(backends: Backend[]): Backend[] {
  const up = backends.filter(({ instance }) => isGuestUp(instance.status ?? {}));
  const probed = up.filter(({ instance }) => instance.spec.readinessProbe);
  const passes = ({ instance }: Backend) => instance.status?.probe?.result === 'Passing';
  const isBlind = probed.every((backend) => backend.hasJustFailed || !passes(backend));
  return up.filter(
    (backend) => !backend.instance.spec.readinessProbe || (isBlind ? backend.isReady : passes(backend)),
  );
}

export function slicesFor({ metadata, spec = {} }: ServiceFacts, backends: Backend[]) {
  const ready = new Set(readyAmong(backends));
  // A port's name means nothing on a VM.
  const ports = (spec.ports ?? []).map(({ name = '', protocol, appProtocol, port, targetPort }) => ({
    ...{ name, protocol, appProtocol },
    port: typeof targetPort === 'number' ? targetPort : port,
  }));
  const sorted = backends.toSorted((a, b) => (a.instance.metadata.name < b.instance.metadata.name ? -1 : 1));

  return (spec.ipFamilies ?? ['IPv4']).flatMap((addressType) => {
    const endpoints = sorted.flatMap((backend) => {
      const {
        kind,
        spec,
        status = {},
        metadata: { name, namespace, uid },
      } = backend.instance;
      const address = addressesOf(status, spec.readinessProbe?.address).find(
        (each) => familyOf(each) === addressType,
      );
      if (address === undefined) return [];
      return {
        addresses: [address],
        conditions: { ready: ready.has(backend), serving: ready.has(backend) },
        targetRef: { apiVersion: API_VERSION, kind, name, namespace, uid },
      };
    });
    return Array.from({ length: Math.ceil(endpoints.length / SLICE_SIZE) }, (_, index) => ({
      name: `${metadata.name}-drover-${addressType.toLowerCase()}-${index}`,
      content: {
        addressType,
        ports,
        endpoints: endpoints.slice(index * SLICE_SIZE, (index + 1) * SLICE_SIZE),
      },
    }));
  });
}
