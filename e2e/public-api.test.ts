import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, it } from 'vitest'
import { LISTING, listApi } from '../scripts/api.js'
import { documentedCode } from '../scripts/documented-code.js'
import { typeCheck } from './testing/type-check.js'

describe('the public API', () => {
  let listing: string
  beforeAll(() => {
    listing = listApi()
  })

  it('is as listed in docs/api.md; after a deliberate change, run `npm run api`', () => {
    expect(listing).toBe(readFileSync(LISTING, 'utf8'))
  })

  it('has a doc comment on every export, and no `any`', () => {
    expect(listing.match(/\(undocumented\)\n.*/g) ?? []).toEqual([])
    expect(listing.match(/.*\bany\b.*/g) ?? []).toEqual([])
  })
})

describe('the code in the docs', () => {
  it('type-checks against the built package', () => {
    const files = documentedCode()
    expect(Object.keys(files).length).toBeGreaterThan(10)
    expect(typeCheck(files)).toBe('')
  })
})
