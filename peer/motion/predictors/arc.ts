import type { Elapsed } from './predictor.js'

/** Up to this angle, series give the integrals to 1e-9, and faster and with more digits than the closed forms. */
const SERIES_ANGLE = 1.25

/** For a turn at the rate ω: c₁ = sin(ωt) / ω, and each further c is the integral over time of the one before. */
export const arc = { rateSquared: 0.5, c1: 0.5, c2: 0.5, c3: 0.5, c4: 0.5 }

/** Fills in `arc` from its `rateSquared`. The results are finite for any rate, zero included. */
export function integrateArc({ seconds: t }: Readonly<Elapsed>): void {
  const { rateSquared } = arc
  const x = rateSquared * t * t
  if (x > SERIES_ANGLE * SERIES_ANGLE) {
    const rate = Math.sqrt(rateSquared)
    arc.c3 = (t - Math.sin(rate * t) / rate) / rateSquared
    arc.c4 = ((t * t) / 2 - (1 - Math.cos(rate * t)) / rateSquared) / rateSquared
  } else {
    const oddTail = 1 / 362_880 - x * (1 / 39_916_800 - x * (1 / 6_227_020_800))
    const evenTail = 1 / 3_628_800 - x * (1 / 479_001_600 - x * (1 / 87_178_291_200))
    arc.c3 = t * t * t * (1 / 6 - x * (1 / 120 - x * (1 / 5040 - x * oddTail)))
    arc.c4 = t * t * t * t * (1 / 24 - x * (1 / 720 - x * (1 / 40_320 - x * evenTail)))
  }
  arc.c1 = t - rateSquared * arc.c3
  arc.c2 = (t * t) / 2 - rateSquared * arc.c4
}
