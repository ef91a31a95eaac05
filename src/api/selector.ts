/** A Kubernetes label selector, for where the API server cannot do the selecting. */

type Labels = Record<string, string> | undefined;

const KEY = '[\\w./-]+';
const VALUE = '[\\w.-]*';
const REQUIREMENT = new RegExp(
  `^(?:(?<absent>!)\\s*)?(?<key>${KEY})(?:\\s*(?<sign>==?|!=)\\s*(?<value>${VALUE})|\\s+(?<verb>in|notin)\\s*\\((?<values>[\\w\\s.,-]*)\\))?$`,
);

function requirement(text: string): (labels: Labels) => boolean {
  const { absent, key, sign, value, verb, values } = REQUIREMENT.exec(text.trim())?.groups ?? {};
  if (key === undefined || (absent && (sign ?? verb)))
    throw new Error(
      `"${text.trim()}" is not a selector. Write key=value, key!=value, key in (a,b), key or !key.`,
    );
  const wanted = (value ?? values)?.split(',').map((each) => each.trim());
  const isNegated = absent !== undefined || sign === '!=' || verb === 'notin';
  return (labels = {}) => {
    const isMatch = Object.hasOwn(labels, key) && (wanted?.includes(labels[key] ?? '') ?? true);
    return isMatch !== isNegated;
  };
}

/** Throws if it is malformed or empty: an unset variable in a script must not select everything. */
export function parseSelector(text: string): (labels: Labels) => boolean {
  const requirements = text.split(/,(?![^(]*\))/).map(requirement);
  return (labels) => requirements.every((holds) => holds(labels));
}
