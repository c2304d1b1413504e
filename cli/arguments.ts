import { InvalidArgumentError } from 'commander'

/** For commander's `option` and `argument`, which name the flag and the value when one of these throws. */
export type Parser<T> = (text: string) => T

function numberParser(expected: string, accepts: (value: number) => boolean): Parser<number> {
  return (text) => {
    // Number('') is 0, and an empty shell variable should not pass for it.
    const value = text.trim() === '' ? Number.NaN : Number(text)
    if (Number.isFinite(value) && accepts(value)) return value
    throw new InvalidArgumentError(`Expected ${expected}.`)
  }
}

export const parseNumber = numberParser('a number', () => true)
export const parsePositiveNumber = numberParser('a number above 0', (value) => value > 0)
export const parseNonNegativeNumber = numberParser('a number, 0 or more', (value) => value >= 0)

export function integerParser(min: number, max = Infinity): Parser<number> {
  const expected =
    max === Infinity ? `a whole number, ${min} or more` : `a whole number from ${min} to ${max}`
  return numberParser(expected, (value) => Number.isSafeInteger(value) && value >= min && value <= max)
}

export const parsePositiveInteger = integerParser(1)
export const parseNonNegativeInteger = integerParser(0)
/** 0 asks the system for a free port. */
export const parsePort = integerParser(0, 65_535)

/** Comma-separated values. A repeated flag adds to the list. */
export function parseList(text: string, earlier: string[] = []): string[] {
  const items = text.split(',').map((item) => item.trim())
  return [...earlier, ...items.filter((item) => item !== '')]
}
