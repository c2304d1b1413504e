import UPlot from 'uplot'
import type { NodeId } from '../../../protocol/signaling.js'
import { HISTORY_S, type Rates } from '../history.js'
import { MUTED_COLOUR, THRESHOLD_COLOUR, type View } from './view.js'

export interface ChartSpec {
  readonly figure: keyof Rates
  /** One of this node's figures, drawn dashed for comparison. */
  readonly reference?: keyof Rates
  /** The axis always reaches this far, so that it has something to show while all is zero. */
  readonly leastTop: number
  format(value: number): string
}

const DEPARTED_COLOUR = '#4b5a72'
const LINE_COLOUR = '#263347'
const FONT = 'Inter, system-ui, sans-serif'
const SECONDS_AGO = Array.from({ length: HISTORY_S + 1 }, (_, index) => index - HISTORY_S)

/** One figure of every node over the last minute, with each change of threshold marked. */
export class Chart {
  private readonly plot: UPlot
  private nodeIds: NodeId[] = []

  constructor(
    private readonly container: HTMLElement,
    public spec: ChartSpec,
    private readonly view: View,
  ) {
    const { history } = view.probe
    const axis = { stroke: MUTED_COLOUR, font: `11px ${FONT}`, ticks: { show: false }, gap: 4 }
    const options: UPlot.Options = {
      ...this.size(),
      padding: [16, 14, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: () => [-history.spanS, 0] },
        y: { range: (_plot, _min, max) => [0, Math.max(max * 1.08, this.spec.leastTop)] },
      },
      axes: [
        {
          ...axis,
          size: 22,
          gap: 7,
          incrs: [10, 20, 30, 60],
          space: 70,
          grid: { show: false },
          values: (_plot, ticks) => ticks.map(formatAge),
        },
        {
          ...axis,
          size: 62,
          space: 24,
          grid: { stroke: LINE_COLOUR, width: 1 },
          values: (_plot, ticks) => ticks.map(this.spec.format),
        },
      ],
      series: [
        {},
        { stroke: MUTED_COLOUR, width: 1.5, dash: [5, 4], spanGaps: true, points: { show: false } },
      ],
      hooks: { draw: [() => this.markThresholdChanges()] },
    }
    this.plot = new UPlot(options, [SECONDS_AGO, []], container)
    view.signal.addEventListener('abort', () => this.plot.destroy())
  }

  refresh(): void {
    const { plot, spec } = this
    const { history, room } = this.view.probe
    if (plot.width !== this.container.clientWidth) plot.setSize(this.size())
    const nodeIds = [...history.nodes.keys()]
    if (nodeIds.join() !== this.nodeIds.join()) this.replaceSeries(nodeIds)
    const line = (nodeId: NodeId, figure?: keyof Rates): (number | null)[] =>
      SECONDS_AGO.map((agoS) => (figure && history.meanAt(nodeId, history.latestS + agoS)?.[figure]) ?? null)
    plot.setData([SECONDS_AGO, line(room.id, spec.reference), ...nodeIds.map((id) => line(id, spec.figure))])
  }

  private size(): { width: number; height: number } {
    return { width: this.container.clientWidth, height: this.container.clientHeight }
  }

  private replaceSeries(nodeIds: NodeId[]): void {
    const { plot, view } = this
    while (plot.series.length > 2) plot.delSeries(2)
    for (const nodeId of nodeIds) {
      const stroke = (): string =>
        view.probe.nodeIds.includes(nodeId) ? view.colourOf(nodeId) : DEPARTED_COLOUR
      const width = nodeId === view.probe.room.id ? 2 : 1.25
      plot.addSeries({
        stroke,
        width,
        spanGaps: true,
        points: { show: false },
      })
    }
    this.nodeIds = nodeIds
  }

  private markThresholdChanges(): void {
    const { ctx, bbox } = this.plot
    const { history, room } = this.view.probe
    // A budget changes the threshold all the time.
    if (room.settings.budgetBytesPerS !== undefined) return
    const scale = devicePixelRatio
    let freeUpTo = Number.POSITIVE_INFINITY
    ctx.save()
    ctx.fillStyle = THRESHOLD_COLOUR
    ctx.font = `${11 * scale}px ${FONT}`
    ctx.textAlign = 'center'
    ctx.textBaseline = 'bottom'
    // Newest first: where labels would collide, the later one has the room.
    for (const { second, threshold } of history.thresholdChanges().reverse()) {
      const x = this.plot.valToPos(second - 1 - history.latestS, 'x', true)
      if (x < bbox.left) break
      ctx.fillRect(x, bbox.top, scale, bbox.height)
      if (x > freeUpTo) continue
      ctx.fillText(this.view.formatLength(threshold), x, bbox.top - 2 * scale)
      freeUpTo = x - 36 * scale
    }
    ctx.restore()
  }
}

function formatAge(agoS: number): string {
  return agoS === 0 ? 'now' : `${-agoS} s ago`
}
