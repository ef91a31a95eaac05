/** How the demo looks. */
import { Terminal, type Output } from '../output/terminal.ts';

export class Screen {
  readonly #terminal: Terminal;

  constructor(output: Output, env: NodeJS.ProcessEnv) {
    this.#terminal = new Terminal(output, env);
  }

  heading(text: string): void {
    this.#terminal.line();
    this.#terminal.line([['bold', 'cyan'], text]);
  }

  note(text: string): void {
    this.#terminal.line(['dim', text]);
  }

  command(line: string): void {
    this.#terminal.line(['dim', '$ '], ['bold', line]);
  }

  plain(text: string): void {
    this.#terminal.raw(text.trimEnd());
  }

  progress(elapsedMs: number, phase: string, message: string, colour: 'green' | 'yellow' | 'blue'): void {
    const time = `${(elapsedMs / 1000).toFixed(1)}s`.padStart(6);
    // One sentence a line keeps a command that a message quotes whole on a narrow terminal.
    const [first = '', ...others] = message.split(/(?<=\.) (?=[A-Z])/);
    this.#terminal.line(['dim', time], '  ', [colour, phase.padEnd(11)], ` ${first}`);
    for (const sentence of others) this.#terminal.line(' '.repeat(20), sentence);
  }
}
