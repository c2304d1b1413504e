import { readdirSync, readFileSync } from 'node:fs'

const COMPAT = new URL('..', import.meta.url)

/** Every release that has a folder of fixtures. Those are never edited: later builds must take them as they are. */
export const RELEASES = readdirSync(COMPAT).filter((name) => /^\d+\.\d+\.\d+$/.test(name))

export function readFixture(release: string, path: string): string {
  return readFileSync(new URL(`${release}/${path}`, COMPAT), 'utf8')
}
