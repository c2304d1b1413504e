import { fileURLToPath } from 'node:url'
import { defaultExclude, defineConfig } from 'vitest/config'
import { trim } from './scripts/trim/trim.js'
import { ZOD } from './scripts/trim/zod.js'
import tsconfig from './tsconfig.json' with { type: 'json' }

// Vite's own reading of these paths skips the files that tsconfig.json excludes, which are the tests.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(path, import.meta.url)),
}))

/** These run the built package with no browser, and mostly wait, so two can run at once. */
const NO_BROWSER = ['deploy-command', 'deploy-redis', 'headless', 'public-api'].map(
  (name) => `e2e/${name}.test.ts`,
)
const builtPackage = {
  globalSetup: 'e2e/testing/global-setup.ts',
  setupFiles: 'e2e/testing/setup.ts',
  expect: { poll: { timeout: 20_000, interval: 100 } },
}

export default defineConfig({
  resolve: { alias },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          maxWorkers: '100%',
          // Loading the library anew for each file would take a third of the time. No test replaces a module.
          isolate: false,
          exclude: [...defaultExclude, 'dist/**', 'e2e/**', 'examples/**'],
        },
      },
      {
        // The schemas again, with the zod that browsers get.
        resolve: { alias },
        plugins: [{ ...trim(ZOD), buildEnd: undefined }],
        test: {
          name: 'trimmed-zod',
          include: ['protocol/*.test.ts', 'sim/traces/recording*.test.ts'],
          server: { deps: { inline: ['zod'] } },
          maxWorkers: '100%',
          isolate: false,
          testTimeout: 60_000,
        },
      },
      {
        // The other end of the range of Rapier's releases that package.json names.
        resolve: { alias: { '@dimforge/rapier3d-compat': 'oldest-rapier' } },
        test: {
          name: 'oldest-rapier',
          include: ['peer/bindings/physics/{flight,shared-physics}.test.ts'],
          maxWorkers: '100%',
          isolate: false,
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          ...builtPackage,
          name: 'programs',
          include: NO_BROWSER,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          ...builtPackage,
          name: 'e2e',
          include: ['e2e/**/*.test.ts'],
          exclude: [...defaultExclude, ...NO_BROWSER],
          // Browsers on real time need the processor to themselves.
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
})
