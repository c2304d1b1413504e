// Ids and types as DIS tools print them: numbers with colons between.
import type { DisEntityId, DisEntityType } from './entity-state.js'

const TYPE_LIMITS = [255, 255, 65_535, 255, 255, 255, 255]

export function simulationKey({ site, application }: Omit<DisEntityId, 'entity'>): string {
  return `${site}:${application}`
}

export function formatEntityId(id: DisEntityId): string {
  return `${simulationKey(id)}:${id.entity}`
}

export function formatEntityType(type: DisEntityType): string {
  const { kind, domain, country, category, subcategory, specific, extra } = type
  return [kind, domain, country, category, subcategory, specific, extra].join(':')
}

/** Takes dots for colons too, and zeros for numbers left off the end. Undefined if it is not a type. */
export function parseEntityType(text: string): DisEntityType | undefined {
  if (!/^\d+([:.]\d+){0,6}$/.test(text)) return undefined
  const numbers = text.split(/[:.]/).map(Number)
  if (numbers.some((value, index) => value > (TYPE_LIMITS[index] ?? 0))) return undefined
  const [kind = 0, domain = 0, country = 0, category = 0, subcategory = 0, specific = 0, extra = 0] = numbers
  return { kind, domain, country, category, subcategory, specific, extra }
}
