// A visitor clicks while tabs open, close, reload and go back, on a slow link that drops requests
// and answers, while the pool and Redis are killed. The seed fixes the steps, but not their timing.

import { setTimeout as sleep } from "node:timers/promises";

const MAX_TABS = 3;

/** A seeded generator: random(n) is a whole number below n. */
function randomFrom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((Math.imul(state ^ (state >>> 15), 2246822519) >>> 0) / (2 ** 32 / bound));
  };
}

/**
 * Kills and restarts the pool and Redis in turn. Gives a function that stops doing so, and resolves
 * to the number of kills.
 */
export function killServers(stack, seed) {
  const random = randomFrom(seed);
  let [kills, goesOn] = [0, true];
  const killing = (async () => {
    for (; goesOn; kills++) {
      const server = kills % 2 ? "redis" : "pool";
      await sleep(1000 + random(3000));
      await stack.order("kill", server);
      await sleep(200 + random(1500));
      await stack.order("start", server);
    }
  })();
  return async () => {
    goesOn = false;
    await killing;
    return kills;
  };
}

/**
 * Takes `steps` random steps on a network that loses requests and answers. Then it closes every
 * tab, and makes the network reliable again. Gives the number of messages that were lost.
 */
export async function wander(visitor, seed, steps) {
  const { network } = visitor;
  const [random, linkRandom] = [randomFrom(seed), randomFrom(~seed)];
  let losses = 0;
  const loseOneIn = (odds) => async (response) => {
    await sleep(linkRandom(300));
    return linkRandom(odds) === 0 && ++losses && response.destroy();
  };
  Object.assign(network, { intercept: loseOneIn(10), alter: loseOneIn(4) });

  const tabs = [];
  const open = async () => tabs.push(await visitor.open());
  const close = (tab) => tabs.splice(tabs.indexOf(tab), 1)[0].close();
  const actions = [
    (tab) => (tabs.length < MAX_TABS ? open() : close(tab)),
    close,
    (tab) => visitor.reload(tab),
    async (tab) => {
      await visitor.goAway(tab);
      await sleep(random(500));
      await visitor.goBack(tab);
    },
    () => sleep(random(2500)),
    () => sleep(random(700)),
  ];
  for (let step = 0; step < steps; step++) {
    if (tabs.length === 0) await open();
    const tab = tabs[random(tabs.length)];
    await visitor.click(tab, random(20) === 0 ? 60 : 1 + random(3));
    await sleep(random(300));
    await actions[random(actions.length)](tab);
  }
  while (tabs.length > 0) await close(tabs[0]);
  Object.assign(network, { intercept: () => false, alter: () => false });
  return losses;
}
