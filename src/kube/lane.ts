export type Priority = 'edit' | 'background';

/** A key's place in a lane. */
export interface Ticket {
  readonly key: string;
  readonly lane: Lane;
  readonly priority: Priority;
  previous?: Ticket;
  next?: Ticket;
}

/** A linked list, because taking the first entry of an array or a Set is not constant in time. */
class Line {
  first?: Ticket;
  #last?: Ticket;

  push(ticket: Ticket): void {
    ticket.previous = this.#last;
    if (this.#last) this.#last.next = ticket;
    else this.first = ticket;
    this.#last = ticket;
  }

  remove(ticket: Ticket): void {
    if (ticket.previous) ticket.previous.next = ticket.next;
    else this.first = ticket.next;
    if (ticket.next) ticket.next.previous = ticket.previous;
    else this.#last = ticket.previous;
    ticket.previous = ticket.next = undefined;
  }
}

/** Decides which of a lane's waiting keys may start. */
export class Lane {
  readonly name: string;
  readonly #slots: number;
  readonly #backgroundSlots: number;
  readonly #waiting = { edit: new Line(), background: new Line() };
  readonly #running = { edit: 0, background: 0 };

  constructor(name: string, slots: number) {
    this.name = name;
    this.#slots = slots;
    this.#backgroundSlots = Math.max(1, slots - Math.ceil(slots / 4));
  }

  get isIdle(): boolean {
    const { edit, background } = this.#waiting;
    return !edit.first && !background.first && this.#running.edit + this.#running.background === 0;
  }

  join(key: string, priority: Priority): Ticket {
    const ticket = { key, lane: this, priority };
    this.#waiting[priority].push(ticket);
    return ticket;
  }

  leave(ticket: Ticket): void {
    this.#waiting[ticket.priority].remove(ticket);
  }

  /** The next ticket for which there is a slot. It holds the slot until `release`. */
  take(): Ticket | undefined {
    const { edit, background } = this.#running;
    if (edit + background >= this.#slots) return undefined;
    const ticket =
      this.#waiting.edit.first ??
      (background < this.#backgroundSlots ? this.#waiting.background.first : undefined);
    if (!ticket) return undefined;
    this.leave(ticket);
    this.#running[ticket.priority]++;
    return ticket;
  }

  release(ticket: Ticket): void {
    this.#running[ticket.priority]--;
  }
}
