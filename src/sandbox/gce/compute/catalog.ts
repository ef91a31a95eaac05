/** Machine types and images. */
import type { Image, MachineType, Project } from '../model.ts';
import { invalid, notFound } from '../protocol/errors.ts';
import { fingerprint, lastSegment, link, timestamp } from '../protocol/formats.ts';
import { reference, type Call, type ComputeRoutes } from './call.ts';
import { list } from './lists.ts';

/** The least and most MB for each vCPU of a custom type, by series. */
const CUSTOM_MEMORY: Record<string, [number, number]> = {
  n1: [922, 6656],
  n2: [512, 8192],
  n2d: [512, 8192],
  e2: [512, 8192],
};

export const seriesOf = ({ name }: MachineType) => name.replace(/-.*/, '').replace('custom', 'n1');

function machineTypeNamed({ cloud, scope }: Call, name: string): MachineType | undefined {
  const custom = /^(?:(n2|n2d|e2)-)?custom-([1-9]\d?)-([1-9]\d*)(-ext)?$/.exec(name);
  if (!custom) return cloud.machineTypes.get(scope, name);
  const [series, cpus, memoryMb] = [custom[1] ?? 'n1', Number(custom[2]), Number(custom[3])];
  const [least = 0, most = 0] = CUSTOM_MEMORY[series] ?? [];
  const cpusFit = cpus % 2 === 0 || (cpus === 1 && series === 'n1');
  const memoryFits =
    memoryMb % 256 === 0 && memoryMb >= least * cpus && (memoryMb <= most * cpus || custom[4]);
  if (!cpusFit || !memoryFits) return undefined;
  return { id: '0', name, scope, path: `${scope}/machineTypes/${name}`, createdAtMs: 0, cpus, memoryMb };
}

/** A VM may keep its `present` type after that has been withdrawn. */
export function resolveMachineType(call: Call, url: string, present?: MachineType): MachineType {
  const { name } = reference(call, 'resource.machineType', url, 'machineTypes');
  const type = name === present?.name ? present : machineTypeNamed(call, name);
  if (type) return type;
  const why = `Machine type with name '${name}' does not exist in zone '${lastSegment(call.scope)}'.`;
  throw invalid('resource.machineType', url, why);
}

function machineTypeView({ version, project }: Call, type: MachineType): object {
  return {
    kind: 'compute#machineType',
    id: type.id,
    creationTimestamp: timestamp(type.createdAtMs),
    name: type.name,
    description: `${type.cpus} vCPUs, ${type.memoryMb / 1024} GB RAM`,
    guestCpus: type.cpus,
    memoryMb: type.memoryMb,
    maximumPersistentDisks: 128,
    maximumPersistentDisksSizeGb: '263168',
    isSharedCpu: /^e2-(micro|small|medium)$/.test(type.name),
    zone: lastSegment(type.scope),
    selfLink: link(version, `projects/${project.name}/${type.path}`),
  };
}

/** `name` is an image's, or `family/<family>`. */
export function findImage(project: Project, name: string): Image {
  const image = name.startsWith('family/')
    ? project.images.all().findLast(({ family, deprecated }) => family === lastSegment(name) && !deprecated)
    : project.images.get('global', name);
  if (!image) throw notFound(`projects/${project.name}/global/images/${name}`);
  return image;
}

export const featuresView = (features: string[] = []) => features.map((type) => ({ type }));

function imageView({ version, project }: Call, name: string): object {
  const image = findImage(project, name);
  return {
    kind: 'compute#image',
    id: image.id,
    creationTimestamp: timestamp(image.createdAtMs),
    name: image.name,
    family: image.family,
    status: 'READY',
    sourceType: 'RAW',
    architecture: 'X86_64',
    diskSizeGb: String(image.sizeGb),
    deprecated: image.deprecated ? { state: 'DEPRECATED' } : undefined,
    guestOsFeatures: featuresView(image.features),
    labelFingerprint: fingerprint({}),
    selfLink: link(version, image.path),
  };
}

export const zonalCatalogRoutes: ComputeRoutes = {
  'GET /machineTypes': (call) => list(call, 'machineType', call.cloud.machineTypes, machineTypeView),
  'GET /machineTypes/:name': (call, name) => {
    const type = machineTypeNamed(call, name);
    if (!type) throw notFound(`projects/${call.project.name}/${call.scope}/machineTypes/${name}`);
    return machineTypeView(call, type);
  },
  'GET /imageFamilyViews/:family': (call, family) => ({ image: imageView(call, `family/${family}`) }),
};

export const imageRoutes: ComputeRoutes = {
  'GET /images/family/:family': (call, family) => imageView(call, `family/${family}`),
  'GET /images/:name': imageView,
};
