/** The operator's memory through the trials of one fleet, as SVG. */
import { range } from './rig/numbers.ts';

export interface Reading {
  minute: number;
  mib: number;
  trial: string;
}

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [760, 300, 64, 56, 744, 264];

export function plotMemory(title: string, readings: Reading[]): string {
  const minutes = readings.at(-1).minute;
  const hundreds = Math.ceil(Math.max(...readings.map(({ mib }) => mib)) / 100);
  const x = (minute: number) => Math.round(LEFT + ((RIGHT - LEFT) * minute) / minutes);
  const y = (mib: number) => Math.round(BOTTOM - ((BOTTOM - TOP) * mib) / (100 * hundreds));
  const text = (left: number, top: number, words: string, anchor = 'start') =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;
  const starts = readings.filter(({ trial }, index) => trial !== readings[index - 1]?.trial);

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="white"/>`,
    `<text x="${LEFT}" y="20" font-weight="bold">${title}</text>`,
    ...range(hundreds + 1).flatMap((step) => [
      `<path d="M${LEFT} ${y(100 * step)}H${RIGHT}" stroke="#ddd"/>`,
      text(LEFT - 6, y(100 * step) + 4, `${100 * step} MiB`, 'end'),
    ]),
    ...range(Math.ceil(minutes / 5)).map((step) =>
      text(x(5 * step), BOTTOM + 20, `${5 * step} min`, 'middle'),
    ),
    ...starts.flatMap(({ minute, trial }, index) => [
      `<path d="M${x(minute)} ${TOP}V${BOTTOM}" stroke="#999" stroke-dasharray="3"/>`,
      text(x(minute), TOP - 6 - 13 * (index % 2), trial),
    ]),
    `<polyline fill="none" stroke="#0b62a4" stroke-width="2" points="${readings.map(({ minute, mib }) => `${x(minute)},${y(mib)}`).join(' ')}"/>`,
    '</svg>\n',
  ].join('\n');
}
