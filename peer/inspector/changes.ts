import type { LinkConditions } from '../api/peer.js'
import { formatByteRate, formatMs, formatUnits } from './format.js'
import type { Probe } from './probe.js'
import type { Choice, SettingName } from './shared-settings.js'

type Wording = [label: string, format: (value: never, unitsPerMetre: number) => string]

const WORDING: Partial<Record<SettingName, Wording>> = {
  threshold: ['error threshold', (units: number, perMetre) => formatUnits(units / perMetre, perMetre)],
  angleThreshold: [
    'angle threshold',
    (radians: number) => `${Number(((radians * 180) / Math.PI).toPrecision(2))}°`,
  ],
  blendMs: ['blend time', formatMs],
  drawDelayMs: ['draw delay', formatMs],
  budgetBytesPerS: ['byte budget', formatByteRate],
  conditioner: [
    'link conditioner',
    ({ delayMs = 0, jitterMs = 0, loss = 0 }: Partial<LinkConditions>) =>
      `${delayMs} ± ${formatMs(jitterMs)} and ${Math.round(loss * 100)}% loss`,
  ],
}

/** Who last changed what on this node from afar, in words. */
export function describeChanges(probe: Probe): string {
  const describe = ({ by, kind, name, value }: Choice): string => {
    const [label, format] = WORDING[name] ?? [name, String]
    const who = probe.nameOf(by)
    const what = kind === undefined ? `the ${label}` : `the ${label} of ${kind}`
    if (value === undefined) return `${who} cleared ${what}.`
    return `${who} set ${what} to ${format(value as never, probe.room.unitsPerMetre)}.`
  }
  return probe.settings.obeyed.map(describe).join(' ')
}
