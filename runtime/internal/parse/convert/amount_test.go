package convert

import (
	"strings"
	"testing"
)

func TestAmounts(t *testing.T) {
	assertTable(t, (*Parser).ParseDecimal, `
		Rp 47.500 => 47500
		Rp. 47.500,- => 47500
		2.340 Ft => 2340
		85.000 ₫ => 85000
		lang=id | IDR 47.500 => 47500
		¥1,299 => 1299
		locale=en | Rp 47.500 => 47.5
		2.340 ft => 2.34
		Rp 47.50 => 47.5
		18€ 50 => 18.5
		18€50 TTC => 18.5
		1.299 € 90 => 1299.9
		1 299€ 90 => 1299.9
		-18€ 50 => -18.5
		$8. 94 => 8.94
		1.462, 30 € => 1462.3
		$24.95$24.95 => 24.95
		205,68 € 205.68 => 205.68
		36. 24 => error: more than one number
		$18 $50 => error: more than one number
		18 € 50 € => error: more than one number
		18 €50 => error: more than one number
		18,00 € 50 => error: more than one number
		5€ 10 pieces => error: more than one number
		20€ 15% off => error: more than one number
		$24.95 $19.95 => error: more than one number
		($1,234.50) => error: brackets
		$(12) => error: brackets
		(12) € => error: brackets
		(12 kr.) => error: brackets
		(5) => 5
		(5 reviews) => 5
		Shipping ($5) => 5
		$..75 => error: two points
		July, 2004 => error: month
		1 T$ => 1`)
	assertTable(t, (*Parser).ParseInt, `July 2004 => 2004`)
}

func TestCurrency(t *testing.T) {
	parse := func(p *Parser, text string) (string, error) {
		code, err := p.ParseCurrency(text)
		return "[" + code + "]", err
	}
	assertTable(t, parse, `
		£12.50 => [GBP]
		7,90 € => [EUR]
		ab 7,- EUR => [EUR]
		CHF 30 => [CHF]
		R$ 4,99 => [BRL]
		AU $5 => [AUD]
		$25 CAD => [CAD]
		5,00 $ CA => [CAD]
		1980円（税込） => [JPY]
		99 руб. => [RUB]
		Rs. 500 => [INR]
		EUR => [EUR]
		eur => [EUR]
		zł => [PLN]
		$5 - $9 => [USD]
		lang=de | $5 => [USD]
		lang=en-CA | $5 => [CAD]
		locale=es-MX lang=en-CA | $5 => [MXN]
		lang=en-CA | US$5 => [USD]
		lang=sv | 99 kr => [SEK]
		locale=da lang=sv | 99 kr. => [DKK]
		locale=en lang=nb-NO | kr 99 => [NOK]
		lang=zh-Hans | ¥99 => [CNY]
		¥99 => [JPY]
		99 kr => []
		12.50 => []
		5 km => []
		16 ft => []
		TOP 10 books => []
		TOP 10 books for €5 => [EUR]
		free => []
		€5 ($6) => error: more than one currency`)
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"18€ 50", "$8. 94", "($1)", "AU $5 kr", "1,5 € 1.5", "Rp. 1.000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := newParser(t, "lang=sv")
		_, _ = p.ParseDecimal(text)
		_, _ = FindCentsMark(text, text), StartsWithNumber(text)
		if code, _ := p.ParseCurrency(text); code != "" && (len(code) != 3 || code != strings.ToUpper(code)) {
			t.Errorf("the currency of %q is %q", text, code)
		}
	})
}
