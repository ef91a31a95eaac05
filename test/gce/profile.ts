import type { Profile } from '../support/cloud-names.ts';

export const gce: Profile = { names: {}, basic: () => ({}), gaps: {} };
