// Public data from the vega-datasets package. The build copies these files beside the page.
import { Failure } from '../work/failure.ts';

export const SAMPLES = {
  co2: {
    url: new URL('../../../../node_modules/vega-datasets/data/co2-concentration.csv', import.meta.url),
    credit: 'Scripps CO₂ Program (CC BY 4.0)',
    link: 'https://scrippsco2.ucsd.edu/data/atmospheric_co2/primary_mlo_co2_record',
  },
  warming: {
    url: new URL('../../../../node_modules/vega-datasets/data/global-temp.csv', import.meta.url),
    credit: 'NASA Goddard Institute for Space Studies (public domain)',
    link: 'https://data.giss.nasa.gov/gistemp/',
  },
  weather: {
    url: new URL('../../../../node_modules/vega-datasets/data/seattle-weather.csv', import.meta.url),
    credit: 'NOAA National Climatic Data Center (public domain)',
    link: 'https://www.ncdc.noaa.gov/cdo-web/datatools/records',
  },
  penguins: {
    url: new URL('../../../../node_modules/vega-datasets/data/penguins.json', import.meta.url),
    credit: 'Kristen Gorman and Palmer Station Antarctica LTER (CC0)',
    link: 'https://github.com/allisonhorst/penguins',
  },
};

export type SampleName = keyof typeof SAMPLES;

export async function fetchSample(name: SampleName, signal?: AbortSignal): Promise<File> {
  const blob = await fetch(SAMPLES[name].url, { signal })
    .then((response) => (response.ok ? response.blob() : undefined))
    .catch(() => signal?.throwIfAborted());
  if (!blob) throw new Failure('The sample could not be loaded. Check your connection, and run it again.');
  return new File([blob], name === 'weather' ? 'seattle-weather.csv' : name);
}
