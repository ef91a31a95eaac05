/** gcloud's aliases for scopes. The API takes only URLs. An alias that is not here ends its own URL. */
const ALIASES = new Map<string, string>(
  Object.entries({
    'cloud-source-repos': 'source.full_control',
    'cloud-source-repos-ro': 'source.read_only',
    'compute-ro': 'compute.readonly',
    'compute-rw': 'compute',
    'logging-write': 'logging.write',
    'monitoring-read': 'monitoring.read',
    'monitoring-write': 'monitoring.write',
    'service-control': 'servicecontrol',
    'service-management': 'service.management.readonly',
    sql: 'sqlservice',
    'sql-admin': 'sqlservice.admin',
    'storage-full': 'devstorage.full_control',
    'storage-ro': 'devstorage.read_only',
    'storage-rw': 'devstorage.read_write',
    trace: 'trace.append',
    'useraccounts-ro': 'cloud.useraccounts.readonly',
    'useraccounts-rw': 'cloud.useraccounts',
    'userinfo-email': 'userinfo.email',
  }),
);

export function scopeUrl(scope: string): string {
  return scope.startsWith('https://')
    ? scope
    : `https://www.googleapis.com/auth/${ALIASES.get(scope) ?? scope}`;
}
