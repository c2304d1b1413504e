import { measureShifted } from '../../../sim/tuning/accuracy.js'
import { table } from '../../page.js'
import type { Comparison } from '../comparison.js'
import { createGeckos } from '../rivals/geckos.js'
import { playInterpolation } from '../rivals/interpolation.js'
import { playRival } from '../rivals/rival.js'
import { pointOf } from '../sweep.js'
import { bytesAt, nameOf, type Table } from './layout.js'

function geckosCell({ subject: { frames } }: Comparison): string {
  const { traffic, paths } = playRival(frames, () => createGeckos(frames), 'typical')
  // It does not say what its delay is, and each receiver settles on its own, so a shift is fitted to the first alone.
  const { shiftedErrorM } = measureShifted(paths.slice(0, paths.length / 2))
  return bytesAt({ wireBytesPerS: traffic.wireBytesPerS, meanErrorM: shiftedErrorM })
}

export const character: Table = {
  caption: 'Interpolation, judged at its delay.',
  covers: ({ subject }) => subject.isCharacter,
  render(comparisons) {
    const rows = comparisons.map((comparison) => {
      const rival = pointOf(playInterpolation(comparison.subject.frames))
      return [nameOf(comparison), bytesAt(rival), geckosCell(comparison)]
    })
    return table(['Motion', 'Interpolation', 'geckos.io'], rows)
  },
}
