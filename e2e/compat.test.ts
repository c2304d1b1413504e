import { describe, expect, it } from 'vitest'
import { apiChecks } from '../compat/testing/api-checks.js'
import { RELEASES, readFixture, readFixtureFolder } from '../compat/testing/releases.js'
import { typeCheck } from './testing/type-check.js'

/** The checks are written afresh for each run, so an error quotes its line in place of a line number. */
function brokenPromises(listing) {
  const code = apiChecks(listing)
  const lines = code.split('\n')
  const errors = typeCheck({ 'checks.ts': code })
  return errors.replace(/^checks\.ts\((\d+),\d+\): /gm, (_, line) => `${lines[line - 1]}\n  `)
}

describe.each(RELEASES)('the built package keeps the promises of release %s', (release) => {
  it('has every export, takes all that it took, and gives only what it gave', () => {
    expect(brokenPromises(readFixture(release, 'api.md'))).toBe('')
  })

  it('compiles its documented code', () => {
    const files = readFixtureFolder(release, 'code')
    expect(Object.keys(files).length).toBeGreaterThan(10)
    expect(typeCheck(files)).toBe('')
  })
})

// Each case alters the listing, so that it promises something which the package does not keep.
it.each([
  ['a removed export', /\bsweep\b/g, 'sweepAll', 'sweepAll_standsIn'],
  ['a narrowed argument of a method', 'isTaken(key: string)', 'isTaken(key: string | 0)', 'Room_standsIn'],
  ['a narrowed option', 'reliable?: boolean', 'reliable?: boolean | 0', 'Room_standsIn'],
  ['a removed option', 'reliable?: boolean', 'reliable?: boolean; urgent?: true', 'SendOptions_keepsMembers'],
  ['a widened union', " | 'relayed' | 'failed'", " | 'relayed'", 'Room_standsIn'],
  ['a widened event', 'skippedEntries: number', 'skippedEntries: 0', 'Room_standsIn'],
  ['a member made read-only', 'readonly teleports', 'teleports', 'Entity_staysWritable'],
])('the checks notice %s', (_, promised, altered, check) => {
  expect(brokenPromises(readFixture('0.1.0', 'api.md').replace(promised, altered))).toContain(check)
})
