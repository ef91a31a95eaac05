import { randomBytes } from 'node:crypto';
import type { Clock } from '../../runtime/clock.ts';
import type { Quotas, YandexSettings } from './settings.ts';

export interface Folder {
  id: string;
  name: string;
  /** In place of the settings of these names. */
  quotas?: Quotas;
  maxActiveOperations?: number;
}

export interface ServiceAccount {
  id: string;
  name: string;
  folderId: string;
  /** The ids of the folders in which it may do anything. */
  roles: Set<string>;
  /** The id of its authorised key. */
  keyId?: string;
  /** The outside tokens that a federation exchanges for its own. */
  subjectTokens: Set<string>;
}

export interface Token {
  text: string;
  account: ServiceAccount;
  expiresAtMs: number;
}

/** Folders, service accounts and their IAM tokens. */
export class Directory {
  readonly folders = new Map<string, Folder>();
  readonly accounts = new Map<string, ServiceAccount>();
  readonly #tokens = new Map<string, Token>();
  readonly #clock: Clock;
  readonly #settings: YandexSettings;

  constructor(clock: Clock, settings: YandexSettings) {
    this.#clock = clock;
    this.#settings = settings;
  }

  folderNamed(nameOrId: string): Folder | undefined {
    return this.folders.get(nameOrId) ?? [...this.folders.values()].find(({ name }) => name === nameOrId);
  }

  accountsIn(folderId: string): ServiceAccount[] {
    return [...this.accounts.values()].filter((account) => account.folderId === folderId);
  }

  /** The folder's service account that has a role in it. */
  operatorOf(folderId: string): ServiceAccount | undefined {
    return this.accountsIn(folderId).find(({ name }) => name === 'operator');
  }

  issue(account: ServiceAccount): Token {
    const { reuseTokens, tokenTtlMs } = this.#settings;
    const now = this.#clock.now();
    const isFresh = (token: Token) => token.account === account && token.expiresAtMs > now + tokenTtlMs / 2;
    const token = (reuseTokens ? [...this.#tokens.values()].find(isFresh) : undefined) ?? {
      text: `t1.${randomBytes(48).toString('base64url')}.${randomBytes(64).toString('base64url')}`,
      account,
      expiresAtMs: now + tokenTtlMs,
    };
    this.#tokens.set(token.text, token);
    return token;
  }

  /** Expired ones too. */
  token(text: string): Token | undefined {
    return this.#tokens.get(text);
  }

  /** Of one folder's service accounts, or of all. */
  revokeTokens(folderId?: string): void {
    for (const { text, account } of this.#tokens.values()) {
      if (account.folderId === (folderId ?? account.folderId)) this.#tokens.delete(text);
    }
  }
}
