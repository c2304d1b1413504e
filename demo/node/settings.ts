import type { RoomSettings } from 'reckon-mesh'
import * as z from 'zod/mini'

const between = (min: number, max: number) => z.number().check(z.gte(min), z.lte(max))

/** What the visitor can set. Peers send these too, hence the bounds. */
export const settingsSchema = z.object({
  threshold: between(0.001, 100),
  /** Null follows the position threshold. */
  angleThresholdDeg: z.nullable(between(0.1, 180)),
  predictor: z.literal([
    ...(['auto', 'hold', 'first-order', 'second-order', 'constant-turn', 'decaying-acceleration'] as const),
    ...([1, 2, 3, 4, 5, 6, 7, 8, 9] as const),
  ]),
  budgetBytesPerS: z.nullable(between(500, 1_000_000)),
  smoother: z.enum(['snap', 'linear', 'quadratic', 'cubic', 'shadow']),
  blendMs: between(10, 1000),
  delayMs: between(0, 500),
  jitterMs: between(0, 100),
  lossPercent: between(0, 50),
})
export type Settings = z.infer<typeof settingsSchema>

/** Looser and slower than the library's defaults, so that the eye can follow a correction. */
export const DEFAULT_SETTINGS: Settings = {
  threshold: 0.5,
  angleThresholdDeg: null,
  predictor: 'auto',
  budgetBytesPerS: null,
  smoother: 'cubic',
  blendMs: 200,
  delayMs: 0,
  jitterMs: 0,
  lossPercent: 0,
}

/** Left fixed, the angle would cause most PDUs at loose thresholds and hide what the slider does. */
export function angleThresholdDegOf(settings: Settings): number {
  return settings.angleThresholdDeg ?? Math.min(45 * Math.sqrt(settings.threshold), 120)
}

export function toRoomSettings(settings: Settings): Partial<RoomSettings> {
  const { threshold, predictor, smoother, blendMs, delayMs, jitterMs, lossPercent } = settings
  const conditioned = delayMs > 0 || jitterMs > 0 || lossPercent > 0
  return {
    threshold,
    angleThreshold: (angleThresholdDegOf(settings) * Math.PI) / 180,
    predictor,
    budgetBytesPerS: settings.budgetBytesPerS ?? undefined,
    smoother,
    blendMs,
    conditioner: conditioned ? { delayMs, jitterMs, loss: lossPercent / 100 } : undefined,
  }
}
