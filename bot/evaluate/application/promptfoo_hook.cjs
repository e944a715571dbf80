// An extension of `promptfoo eval --watch`, which gives each of its evaluations one test.
//
// Descriptor 3 is a socket, which carries one JSON object to a line in each direction. An empty
// request asks for the tests, and any other is one of them.
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const readline = require('node:readline');

const ROOT = '<repository>'; // each copy of the repository has another path
const THREW = 2; // a `failureReason` of promptfoo's

// promptfoo may load this file anew for each evaluation.
const worker = (globalThis.simmerWorker ??= start());

function start() {
  const socket = new net.Socket({ fd: 3 });
  const reply = (data) => socket.write(`${JSON.stringify(data)}\n`);
  const requests = readline.createInterface({ input: socket })[Symbol.asyncIterator]();
  reply({});
  return { reply, requests, waiting: 0 };
}

function written(value) {
  const named = (_, it) => (typeof it?.callApi === 'function' ? { id: it.id(), config: it.config } : it);
  return JSON.stringify(value, named).replaceAll(process.env.SIMMER_REPOSITORY, ROOT);
}

// The gate gives an older config the newer one's tests. Its own may hold functions, so come first.
function revived(text, own) {
  const same = own.find((it) => written(it) === text);
  return same ?? JSON.parse(text.replaceAll(ROOT, process.env.SIMMER_REPOSITORY));
}

function partsOf(suite) {
  const ofScenarios = (suite.scenarios ?? []).flatMap((scenario) =>
    scenario.config.flatMap((config) =>
      (scenario.tests ?? [{}]).map((test) => ({
        tests: [],
        scenarios: [{ ...scenario, config: [config], tests: [test] }],
      })),
    ),
  );
  return [...(suite.tests ?? []).map((test) => ({ tests: [test] })), ...ofScenarios];
}

function listing(suite) {
  const parts = partsOf(suite);
  return {
    parts: (parts.length || suite.redteam ? parts : [{ tests: [{}] }]).map(written),
    shared: written(suite.defaultTest?.assert ?? []),
    templates: suite.prompts.map((prompt) => prompt.raw),
    columns: suite.providers.length * suite.prompts.length,
  };
}

async function beforeAll({ suite }) {
  worker.waiting += 1;
  for (;;) {
    const { value, done } = await worker.requests.next();
    if (done) process.exit(0);
    const request = JSON.parse(value);
    if (request.part) {
      worker.waiting -= 1;
      const { tests, scenarios } = revived(request.part, partsOf(suite));
      const assert = revived(request.shared, [suite.defaultTest?.assert ?? []]);
      return { suite: Object.assign(suite, { tests, scenarios, defaultTest: { ...suite.defaultTest, assert } }) };
    }
    worker.reply({ text: JSON.stringify(listing(suite)) });
  }
}

function rowOf({ success, error, failureReason, response, gradingResult, provider, promptIdx }) {
  const graded = [gradingResult, ...(gradingResult?.componentResults ?? [])];
  const output = response?.output ?? '';
  return {
    provider: provider?.label || provider?.id || '',
    column: promptIdx,
    passed: Boolean(success),
    threw: failureReason === THREW,
    output: typeof output === 'string' ? output : JSON.stringify(output),
    why: String(error ?? gradingResult?.reason ?? ''),
    error: String(response?.error ?? graded.find((it) => it?.metadata?.graderError)?.reason ?? ''),
  };
}

function afterAll({ results }) {
  worker.reply({ text: JSON.stringify(results.map(rowOf)) });
  askForAnother(10);
}

// The watcher misses a change that comes before it is ready, or soon after another.
function askForAnother(milliseconds) {
  clearTimeout(worker.timer);
  if (worker.waiting) return;
  fs.appendFileSync(path.join(__dirname, 'hook.json'), ' ');
  worker.timer = setTimeout(askForAnother, 100 + milliseconds, 2 * milliseconds);
}

exports.hook = (name, context) => ({ beforeAll, afterAll })[name]?.(context);
