import { playFixedRate } from '../../sim/tuning/baseline.js'
import { type Played, type PlayOptions, playFrames } from '../../sim/tuning/play.js'
import { createClassicDis } from './rivals/classic-dis.js'
import { COLYSEUS_ENCODINGS, createColyseus } from './rivals/colyseus.js'
import { playRival } from './rivals/rival.js'
import { type TunedPoint, tuneFixedRate } from './rivals/tuned-fixed-rate.js'
import type { Subject } from './subjects.js'
import { type Point, pointOf, Sweep } from './sweep.js'

/** The rivals that predict blend over 100 ms, so we do too when we are compared with them. */
export const RIVALS_BLEND = { blendMs: 100 }

/** One motion under each scheme. Tables share these results, and each is played only when one asks for it. */
export class Comparison {
  /** With the rivals' blend. */
  readonly ours: Sweep = this.sweep({ settings: RIVALS_BLEND })
  readonly defaults: Sweep = this.sweep({})
  readonly dis: Sweep = new Sweep((threshold) =>
    playRival(this.subject.frames, () => createClassicDis(threshold), 'typical'),
  )
  private readonly played: { plain?: Point; tuned?: TunedPoint; colyseus?: Point } = {}

  constructor(readonly subject: Subject) {}

  play(options: PlayOptions): Played {
    return playFrames(this.subject.frames, {
      link: 'typical',
      clocks: 'perfect',
      orientation: false,
      ...options,
    })
  }

  sweep(options: PlayOptions): Sweep {
    return new Sweep((threshold) => this.play({ ...options, settings: { ...options.settings, threshold } }))
  }

  get plain(): Point {
    this.played.plain ??= pointOf(playFixedRate(this.subject.frames))
    return this.played.plain
  }

  get tuned(): TunedPoint {
    this.played.tuned ??= tuneFixedRate(this.subject.frames)
    return this.played.tuned
  }

  /** With whichever encoding leaves us the smaller lead. */
  get colyseus(): Point {
    const { frames } = this.subject
    this.played.colyseus ??= COLYSEUS_ENCODINGS.map((encoding) =>
      pointOf(playRival(frames, () => createColyseus(frames, encoding), 'typical')),
    ).reduce((a, b) => (this.ours.ratioTo(b) < this.ours.ratioTo(a) ? b : a))
    return this.played.colyseus
  }
}
