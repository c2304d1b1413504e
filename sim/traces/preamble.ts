import { fileError } from './file-error.js'
import { knownUnit, readUnit } from './headings.js'
import type { Table } from './table.js'
import type { LengthUnit, TimeUnit } from './trace.js'

/** `Length Units,Millimeters`, `# unit = cm`, `positions are in mm`, `Time (ms)`; but not `mm/s`. */
const STATEMENT =
  /(?:(\p{L}+)[ _])?(?:units?|positions?|coordinates?|lengths?|values|times?|timestamps?)(?:(?:\s+(?:are|is|given|measured))*\s+in\s+|(?<=units?)[\s:=([]+|\s*[:=([]\s*)(\p{L}+)(?![\p{L}\p{N}/^]| +\p{L}+ *[-^]\d)/giu
const OTHER_QUANTITY = /^(speed|velocity|acceleration|error|accuracy|residual|altitude|depth|wave|focal)$/i
const RATE =
  /^(?:(export|capture) )?(?:frame ?rate|frequency|sampl(?:e|ing) ?rate|data ?rate|fps)\W*?\s(\d+(?:\.\d+)?)(?: ?(?:hz|fps))?$/i

/** The unit among `units` that the lines above the header state for the whole file. Throws if they state two. */
export function unitStatedAbove<Unit extends LengthUnit | TimeUnit>(
  { above, file }: Table,
  units: Record<Unit, number>,
  fix: string,
): Unit | undefined {
  const stated = new Set<Unit>()
  for (const [index, cells] of above.entries()) {
    const written = [...cells.join(' ').matchAll(STATEMENT)]
      .filter(([, before = '']) => !OTHER_QUANTITY.test(before))
      .map(([, , word]) => word)
    // Some exporters write a row of labels, and the values in the row below.
    written.push(above[index + 1]?.[cells.findIndex((cell) => /^units?$/i.test(cell))])
    for (const word of written) {
      const unit = knownUnit(readUnit(word ?? ''))
      // "Units in use" is not about inches.
      if (unit && unit in units && (word !== 'in' || /\bin\W*$/.test(cells.join(' '))))
        stated.add(unit as Unit)
    }
    if (stated.size > 1) {
      throw fileError(file.name, index + 1, `the title states both ${[...stated].join(' and ')}; ${fix}`)
    }
  }
  return [...stated][0]
}

/** The frames a second that the lines above the header state. An export may have fewer than its capture. */
export function rateStatedAbove({ above }: Table): number | undefined {
  const phrases = above.flatMap((cells, index) =>
    cells[0] === 'Trajectories'
      ? // Vicon puts the rate alone on the line below this word.
        `fps ${above[index + 1]?.[0]}`
      : cells.flatMap((cell, column) => [cell, `${cell} ${cells[column + 1]}`]),
  )
  const matches = phrases.map((phrase) => RATE.exec(phrase)).filter((match) => match !== null)
  const [, , rate] = matches.find(([, kind]) => kind?.toLowerCase() === 'export') ?? matches[0] ?? []
  return Number(rate) || undefined
}
