import type { MessageLoop, SentMessage } from '../../sim/tuning/backdrop.js'

/** Five minutes of a message in every frame. The older half is dropped when it is full. */
const MAX_MESSAGES = 36_000
/** What a first peer is sent as it joins says nothing of the game. */
const JOINING_S = 2
const LEAST_PERIOD_S = 1
/** A link also goes without spare copies for the moments in which it has a queue. */
const SPARES_PAUSE_S = 2

/** When this node sent a peer anything but motion, and how much, so that the tuner can replay it. Times are the room's. */
export class MessageLog {
  private readonly messages: SentMessage[] = []
  private peers = 0
  private turn = 0
  /** Since when there has always been a peer. */
  private accompaniedS = Infinity
  private keptFromS = -Infinity
  private sparesS = -Infinity

  constructor(private readonly nowS: () => number) {}

  get hasSpares(): boolean {
    return this.nowS() - this.sparesS < SPARES_PAUSE_S
  }

  /** Takes the number of spare copies that each open link would send now. */
  noteLinks(spareCopies: number[]): void {
    const count = spareCopies.length
    this.peers = count
    if (2 * spareCopies.filter((copies) => copies > 0).length > count) this.sparesS = this.nowS()
    this.accompaniedS = count > 0 ? Math.min(this.accompaniedS, this.nowS() + JOINING_S) : Infinity
  }

  /** One in as many as there are peers is kept, which of messages to everybody is one of each. */
  add(bytes: number, urgency: SentMessage['urgency']): void {
    if (++this.turn < this.peers) return
    this.turn = 0
    if (this.messages.push({ timeS: this.nowS(), bytes, urgency, hadSpares: this.hasSpares }) <= MAX_MESSAGES)
      return
    this.messages.splice(0, MAX_MESSAGES / 2)
    this.keptFromS = this.messages[0]?.timeS ?? Infinity
  }

  /** The messages of a span of a trace that starts at `startS`, as far as they are still known. */
  loopOf([from, to]: [number, number], startS: number): MessageLoop | undefined {
    const fromS = Math.max(startS + from, this.keptFromS)
    const periodS = startS + to - fromS
    if (periodS < LEAST_PERIOD_S) return undefined
    const messages = this.messages
      .map((message) => ({ ...message, timeS: message.timeS - fromS }))
      .filter(({ timeS }) => timeS >= 0 && timeS < periodS)
      // Room time can step back.
      .sort((a, b) => a.timeS - b.timeS)
    return { fromS: fromS - startS, periodS, messages }
  }

  /** Those of the last seconds in which there was a peer. */
  recent(spanS: number): MessageLoop | undefined {
    const nowS = this.nowS()
    const startS = Math.min(Math.max(nowS - spanS, this.accompaniedS), nowS)
    return this.loopOf([0, nowS - startS], startS)
  }
}
