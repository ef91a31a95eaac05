// With `mocha --require` of this file, each world gets a release that serves only its namespace.
import { clusterWithCrds } from '../../support/crds.ts';
import type { Cluster } from '../../support/cluster.ts';
import { World } from '../../support/world.ts';
import { installChart } from './install.ts';

let shared: Promise<Cluster> | undefined;

World.install = async (own) => installChart(own ?? (await (shared ??= clusterWithCrds())), 'namespace');
