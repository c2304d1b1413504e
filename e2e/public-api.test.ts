import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, it } from 'vitest'
import { describeApi, LISTING } from '../scripts/api.js'
import { documentedCode } from '../scripts/documented-code.js'
import { typeCheck } from './testing/type-check.js'

describe('the public API', () => {
  let listing: string
  let pages: Record<string, string>
  beforeAll(() => {
    ;({ listing, pages } = describeApi())
  })

  it('is as listed in compat/api-listing.md; after a deliberate change, run `npm run api`', () => {
    expect(listing).toBe(readFileSync(LISTING, 'utf8'))
  })

  it('is as the reference describes it; after a change to it or its doc comments, run `npm run api`', () => {
    for (const [path, text] of Object.entries(pages))
      expect(readFileSync(new URL(`../docs/${path}`, import.meta.url), 'utf8')).toBe(text)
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

it('the React hooks take their types from the room’s schemas', () => {
  const code = `
    import { useEntity, useFields, useReplicas, useRoom, useShared } from 'reckon-mesh/react'
    import * as z from 'zod/mini'
    const { room } = useRoom({
      kinds: { car: { fields: z.object({ hp: z.number() }) }, sign: { fields: z.object({ hp: z.string() }) } },
      transactions: { goal: z.object({ points: z.number() }) },
    })
    const own = useEntity(room, { kind: 'car', position: { x: 0, y: 0 }, fields: { hp: 1 } })
    export const figures: (number | undefined)[] = [
      useFields(own)?.hp,
      useFields(useReplicas(room, 'car')[0])?.hp,
      useShared(room, 'score', 0, (score, { data }) => score + data.points),
    ]
    // @ts-expect-error
    useReplicas(room, 'boat')`
  expect(typeCheck({ 'hooks.ts': code })).toBe('')
})
