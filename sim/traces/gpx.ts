import { SaxesParser } from 'saxes'
import { counted, fileError, printable, quote } from './file-error.js'
import { Samples } from './samples.js'
import type { TextFile } from './text.js'
import { readDate } from './times.js'
import type { ReadOptions, TraceEntity } from './trace.js'

/** GPX with extensions is under ten elements deep. */
const MAX_DEPTH = 100
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i

/** A `trkpt`, with its values as written. */
interface Point {
  line: number
  lat?: string
  lon?: string
  ele?: string
  time?: string
}

interface Track {
  name: string
  points: Point[]
}

export function looksLikeXml({ text }: TextFile): boolean {
  return /^\s*<(\?xml|!--|!DOCTYPE|(\w+:)?gpx\b)/.test(text)
}

/** Reads each track of a GPX 1.0 or 1.1 file as an entity. */
export function readGpx(file: TextFile, { rate }: ReadOptions, assumptions: string[]): TraceEntity[] {
  const tracks = parseTracks(file)
  const points = tracks.flatMap((track) => track.points)
  const untimed = rate ? 0 : points.filter((point) => !point.time).length
  if (points.length === 0) {
    throw fileError(file.name, undefined, 'it holds no track; routes and waypoints are plans, not motion')
  }
  if (untimed === points.length) {
    throw fileError(file.name, points[0]?.line, 'no point has a time; pass --rate with the points a second')
  }

  const samples = new Samples(file.name, 'remove one of the two, or pass --rate with the points a second')
  const ids = new Set<string>()
  for (const [index, track] of tracks.entries()) {
    const id = track.name === '' || ids.has(track.name) ? `${track.name || 'track'} ${index + 1}` : track.name
    ids.add(id)
    // A receiver gives no height while its fix is poor, so the last known one stands in.
    let ele = track.points.find((point) => point.ele)?.ele ?? '0'
    for (const [count, point] of track.points.entries()) {
      const { line, lat, lon } = point
      const number = (name: string, text = ''): number => {
        if (DECIMAL.test(text.trim())) return Number(text)
        throw fileError(file.name, line, `${name} is ${quote(text)}, which is not a number`)
      }
      ele = point.ele || ele
      if (!rate && !point.time) continue
      const time = rate ? count / rate : readDate(point.time ?? '', file.name, line).seconds
      samples.add(id, { line, time, position: [number('lon', lon), number('lat', lat), number('ele', ele)] })
    }
  }

  if (rate) assumptions.push(`${rate} points a second`)
  if (untimed > 0) assumptions.push(`left out ${counted(untimed, 'point')} with no time`)
  const conversion = { secondsPerUnit: 1, metresPerUnit: [1, 1, 1], up: 'z', inDegrees: true } as const
  return samples.toEntities(conversion, assumptions)
}

function parseTracks({ name, text }: TextFile): Track[] {
  const tracks: Track[] = []
  const path: string[] = []
  const parser = new SaxesParser()
  const refuse = (cause: string): never => {
    throw fileError(name, parser.line, cause)
  }
  let content = ''

  parser.on('error', ({ message }) => refuse(`broken XML: ${printable(message.replace(/^[\d:]+ /, ''))}`))
  parser.on('text', (part) => (content += part))
  parser.on('cdata', (part) => (content += part))
  parser.on('opentag', (tag) => {
    path.push(tag.name.replace(/^.*:/, ''))
    content = ''
    if (path[0] !== 'gpx') refuse(`this XML is ${quote(tag.name)}, not GPX; convert it to GPX or CSV`)
    if (path.length > MAX_DEPTH) refuse(`the XML is over ${MAX_DEPTH} elements deep`)
    const { lat, lon } = tag.attributes
    const place = path.join('/')
    if (place === 'gpx/trk') tracks.push({ name: '', points: [] })
    if (place === 'gpx/trk/trkseg/trkpt') tracks.at(-1)?.points.push({ line: parser.line, lat, lon })
  })
  parser.on('closetag', () => {
    const place = path.join('/')
    const track = tracks.at(-1)
    const point = track?.points.at(-1)
    if (track && place === 'gpx/trk/name') track.name = content.trim()
    if (point && place === 'gpx/trk/trkseg/trkpt/ele') point.ele = content.trim()
    if (point && place === 'gpx/trk/trkseg/trkpt/time') point.time = content.trim()
    path.pop()
  })
  // The text is decoded already, and XML would forbid the blank line that pasting leaves before the declaration.
  parser.write(text.replace(/^(\s*)<\?xml[^>]*>/, '$1')).close()
  return tracks
}
