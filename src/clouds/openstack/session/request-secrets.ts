import { encodedSecret } from '../../shared/transport.ts';

const SECRET_FIELD = /\b(adminPass|admin_pass|user_data|personality|contents)\b/;
const BASE64_FIELDS = ['user_data', 'contents'];
const SCHEMA_ERROR = /Invalid input for field\/attribute ([\w:-]+)\./;
/** The endings of jsonschema's messages, which say what is wrong and hold none of the value. */
const SCHEMA_REASON =
  /(is too (long|short)|is not (a|of type) '\w+'(, '\w+')*|is not valid under any of the given schemas|'\w+' is a required property|Additional properties are not allowed \([\w', :-]+ unexpected\))$/;

/** The passwords, user data and injected files in a request body, both as they are sent and as Nova decodes them. */
export function secretsInBody(value: unknown, field = ''): string[] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([name, inner]) => secretsInBody(inner, name));
  if (typeof value !== 'string' || !SECRET_FIELD.test(field)) return [];
  return BASE64_FIELDS.includes(field) ? encodedSecret(value) : [value];
}

/**
 * Nova's schema errors quote the bad field, or the whole object around it. Where that takes in a secret,
 * only the field's name and the reason are kept, since the quote may be in a form that we would not know.
 */
export function withoutQuotedSecrets(message: string): string {
  const field = SCHEMA_ERROR.exec(message)?.[1];
  if (field === undefined || !SECRET_FIELD.test(message)) return message;
  const reason = SCHEMA_REASON.exec(message.slice(-300).trim())?.[0] ?? 'is not shown';
  return `Invalid input for field/attribute ${field}. ${reason.startsWith('is ') ? 'The value ' : ''}${reason}.`;
}
