/** How the demo looks. */
import { styleText } from 'node:util';

type Style = Parameters<typeof styleText>[0];

export interface Output {
  isTTY?: boolean;
  write(text: string): unknown;
}

export class Screen {
  readonly #output: Output;
  readonly #hasColour: boolean;

  constructor(output: Output, env: NodeJS.ProcessEnv) {
    this.#output = output;
    this.#hasColour = output.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  }

  heading(text: string): void {
    this.#print(`\n${this.#paint(['bold', 'cyan'], text)}`);
  }

  note(text: string): void {
    this.#print(this.#paint('dim', text));
  }

  command(line: string): void {
    this.#print(`${this.#paint('dim', '$')} ${this.#paint('bold', line)}`);
  }

  plain(text: string): void {
    this.#print(text.trimEnd());
  }

  progress(elapsedMs: number, phase: string, message: string, colour: 'green' | 'yellow' | 'blue'): void {
    const time = this.#paint('dim', `${(elapsedMs / 1000).toFixed(1)}s`.padStart(6));
    // One sentence a line keeps a command that a message quotes whole on a narrow terminal.
    const sentences = message.split(/(?<=\.) (?=[A-Z])/).join(`\n${' '.repeat(20)}`);
    this.#print(`${time}  ${this.#paint(colour, phase.padEnd(11))} ${sentences}`);
  }

  #paint(style: Style, text: string): string {
    return this.#hasColour ? styleText(style, text, { validateStream: false }) : text;
  }

  #print(text: string): void {
    this.#output.write(`${text}\n`);
  }
}
