// Serves an empty page that holds the built library as `window.reckon`. `?csp=…` sets its security policy.
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'

const host = process.argv[2]
const PAGE = `<!doctype html><title>node</title><link rel="icon" href="data:,">
<script type="module" src="/page.js"></script>`
const SCRIPTS = {
  '/page.js': `import * as reckon from '/reckon-mesh.js'; window.reckon = reckon`,
  '/reckon-mesh.js': readFileSync(new URL('../../dist/reckon-mesh.js', import.meta.url)),
}

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, `http://${host}`)
  const script = SCRIPTS[pathname]
  if (searchParams.has('csp')) response.setHeader('content-security-policy', searchParams.get('csp'))
  response.setHeader('content-type', `${script ? 'text/javascript' : 'text/html'}; charset=utf-8`)
  response.end(script ?? PAGE)
})
server.listen(Number(process.argv[3]), host, () => console.log(`http://${host}:${server.address().port}/`))
