package convert

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var errMultipleCurrencies = errors.New("has more than one currency in it: pick one with `re`")

// currencySymbols maps the symbols and names of currencies to their codes. A symbol that several currencies share maps
// to itself, as a key of sharedSymbols.
var currencySymbols = sync.OnceValue(func() map[string]string {
	const table = `EUR € euro euros евро; GBP £ ₤; USD US$ U$S U$ $US; CAD C$ CA$ CAN$ CDN$ $CA $CAN; AUD A$ AU$ $AU;
		NZD NZ$; HKD HK$; SGD S$ SG$; TWD NT$; MXN MX$ Mex$; BRL R$ reais; ARS AR$; CLP CL$; COP COL$; UYU $U; DOP RD$;
		JMD J$; TTD TT$; BZD BZ$; TOP T$; MOP MOP$; XCD EC$; NAD N$; PAB B/.; PEN S/ S/.; PYG ₲ Gs; CRC ₡; BOB Bs;
		GTQ Q; JPY 円 yen JP¥; CNY RMB yuan CN¥ 人民币; KRW ₩ ￦ 원; INR ₹ रु; BDT ৳ Tk; THB ฿ บาท baht; VND ₫ đ Đ VNĐ vnđ;
		IDR Rp; MYR RM; PHP ₱; KHR ៛; LAK ₭; MNT ₮; KZT ₸ тг тенге; UZS сум so'm; GEL ₾ ლარი; AMD ֏; AZN ₼; AFN ؋;
		RUB ₽ руб рубль рубля рублей р; UAH ₴ грн; BYN Br; BGN лв; RSD дин din; MKD ден; BAM KM; RON lei; HUF Ft;
		PLN zł zl; CZK Kč; HRK kn; CHF Fr SFr; TRY ₺ TL; ILS ₪ NIS ש"ח ש״ח; ZAR R; NGN ₦; GHS ₵ GH₵ GH¢; KES KSh;
		TZS TSh; UGX USh; EGP E£ ج.م; SAR ر.س; AED د.إ; KWD KD د.ك; QAR ر.ق; OMR ر.ع; BHD د.ب; JOD د.أ; MAD د.م;
		DZD د.ج دج; TND د.ت; IQD د.ع; XAF FCFA; DKK Dkr; SEK Skr; NOK Nkr;
		$ $ ﹩; kr kr; ¥ ¥ ￥; 元 元; Rs Rs ₨; GBP ￡`
	symbols := map[string]string{}
	for entry := range strings.SplitSeq(table, ";") {
		fields := strings.Fields(entry)
		for _, symbol := range fields[1:] {
			symbols[symbol] = fields[0]
			// In another letter case, a short symbol is often a unit, as ft and km are.
			if word := leadingWord(symbol); word == symbol && (len(word) > 2 || isWordIn(word, " kr Rp Rs zl TL ")) {
				first, size := utf8.DecodeRuneInString(strings.ToLower(word))
				symbols[strings.ToLower(word)], symbols[strings.ToUpper(word)] = fields[0], fields[0]
				symbols[string(unicode.ToUpper(first))+strings.ToLower(word)[size:]] = fields[0]
			}
		}
	}
	return symbols
})

// sharedSymbols has the currency of each shared symbol by a region (se) or a language (sv-), and its default.
var sharedSymbols = map[string]string{
	"$": "=USD us=USD ca=CAD au=AUD nz=NZD sg=SGD hk=HKD tw=TWD mx=MXN ar=ARS cl=CLP co=COP uy=UYU do=DOP cu=CUP " +
		"br=BRL jm=JMD tt=TTD bs=BSD bb=BBD bz=BZD bm=BMD fj=FJD gy=GYD na=NAD bn=BND mo=MOP",
	"kr": "se=SEK no=NOK dk=DKK is=ISK fo=DKK gl=DKK sv-=SEK no-=NOK nb-=NOK nn-=NOK da-=DKK is-=ISK fo-=DKK kl-=DKK",
	"¥":  "=JPY jp=JPY cn=CNY ja-=JPY zh-=CNY",
	"元":  "=CNY cn=CNY tw=TWD hk=HKD mo=MOP",
	"Rs": "=INR in=INR pk=PKR lk=LKR np=NPR mu=MUR sc=SCR ur-=PKR si-=LKR ne-=NPR",
}

// wordLikeCodes are the currency codes that are also common words or names.
const wordLikeCodes = " ALL AMD ARM BAD BAN BOB CUP GEL MAD MOP PEN SOS SUR TOP TRY XXX "

// maxSymbolLength is the length in bytes of the longest currency symbol.
const maxSymbolLength = 12

func isCurrency(symbol string) bool {
	_, isSymbol := currencySymbols()[symbol]
	return isSymbol || len(symbol) == 3 && isWordIn(symbol, currencyCodes) ||
		isWordIn(strings.ToLower(symbol), " usd eur gbp chf pln czk sek nok dkk huf aud nzd jpy inr idr vnd ")
}

// isInsideWord reports whether index i of text is between two letters of a script that has spaces.
func isInsideWord(text string, i int) bool {
	last, _ := utf8.DecodeLastRuneInString(text[:i])
	next, _ := utf8.DecodeRuneInString(text[i:])
	return isLetter(last) && isLetter(next) && !isUnspacedLetter(last) && !isUnspacedLetter(next)
}

// findCurrencyAfter returns the longest currency symbol or code that text starts with, after any spaces, or "".
func findCurrencyAfter(text string) string {
	text = strings.TrimLeft(text, " ")
	for end := min(len(text), maxSymbolLength); end > 0; end-- {
		if isCurrency(text[:end]) && !isInsideWord(text, end) {
			return text[:end]
		}
	}
	return ""
}

// findCurrencyBefore is findCurrencyAfter for the end of text, which may have the point of an abbreviation.
func findCurrencyBefore(text string) string {
	text = strings.TrimRight(text, " ")
	for _, text := range []string{text, strings.TrimRight(text, ".:-− ")} {
		for start := max(0, len(text)-maxSymbolLength); start < len(text); start++ {
			if isCurrency(text[start:]) && !isInsideWord(text, start) {
				return text[start:]
			}
		}
	}
	return ""
}

// ParseCurrency returns the ISO 4217 code of the currency that is beside a number in text, or that is all of text. It
// returns "" if there is none, or if a shared symbol cannot be resolved.
func (p *Parser) ParseCurrency(text string) (string, error) {
	var code, shared string
	for _, symbol := range listCurrencies(normalizeText(text)) {
		found, isSymbol := currencySymbols()[symbol]
		switch {
		case !isSymbol:
			found = strings.ToUpper(symbol)
		case sharedSymbols[found] != "":
			if shared != "" && shared != found {
				return "", newParseError(text, errMultipleCurrencies)
			}
			shared = found
			continue
		}
		if code != "" && code != found {
			return "", newParseError(text, errMultipleCurrencies)
		}
		code = found
	}
	switch {
	case shared == "":
		return code, nil
	case code == "":
		return p.resolveSharedSymbol(shared), nil
	case strings.Contains(sharedSymbols[shared], code), shared == "$" && strings.HasSuffix(code, "D"): // $25 CAD
		return code, nil
	}
	return "", newParseError(text, errMultipleCurrencies)
}

// listCurrencies returns the symbols and codes at the ends of the text between the numbers of text.
func listCurrencies(text string) (symbols []string) {
	isNumeric := func(r rune) bool { return '0' <= r && r <= '9' }
	if !strings.ContainsFunc(text, isNumeric) {
		if symbol := findCurrencyAfter(strings.TrimLeft(text, "(")); len(symbol) >= len(strings.Trim(text, "().")) {
			return []string{symbol}[:min(len(symbol), 1)]
		}
		return nil
	}
	add := func(symbol string, isAlone bool) {
		// A single letter or a common word is a currency only if the text is nothing but the price.
		isWeak := isWordIn(symbol, wordLikeCodes) || isWordIn(symbol, " R Q KM Br Bs Fr Gs DIN din Din kn ден ")
		if symbol != "" && (isAlone || !isWeak) {
			symbols = append(symbols, symbol)
		}
	}
	letters := strings.Trim(text, "0123456789.,' -")
	for rest := text; rest != ""; {
		start := strings.IndexFunc(rest, isNumeric)
		if start < 0 {
			break
		}
		symbol := findCurrencyBefore(rest[:start])
		add(symbol, symbol == letters)
		if prefix := strings.TrimSuffix(strings.TrimSpace(rest[:start]), symbol); symbol == "$" { // AU $5
			add(joinDollarPrefix(trailingWord(strings.TrimSpace(prefix))), false)
		}
		rest = rest[start+measureMantissa(rest[start:]):]
		after := strings.TrimLeft(rest, ".,-) ")
		symbol = findCurrencyAfter(after)
		add(symbol, symbol == letters)
		if symbol == "$" { // 5 $ CA
			add(joinDollarPrefix(leadingWord(strings.TrimSpace(after[len(symbol):]))), false)
		}
	}
	return symbols
}

// joinDollarPrefix returns the symbol or code that word gives a dollar sign beside it, or "".
func joinDollarPrefix(word string) string {
	switch {
	case len(word) > 1 && isCurrency(word+"$"):
		return word + "$"
	case isWordIn(word, currencyCodes):
		return word
	}
	return ""
}

// resolveSharedSymbol selects a currency by the locale, and then by the page's language.
func (p *Parser) resolveSharedSymbol(symbol string) string {
	lookup := func(key string) string {
		if _, rest, found := strings.Cut(" "+sharedSymbols[symbol], " "+key+"="); found {
			return rest[:len("USD")]
		}
		return ""
	}
	lookupTag := func(tag string) string {
		subtags := strings.FieldsFunc(strings.ToLower(tag), func(r rune) bool { return !unicode.IsLetter(r) })
		for i := len(subtags) - 1; i > 0; i-- {
			if code := lookup(subtags[i]); code != "" {
				return code
			}
		}
		if len(subtags) == 0 {
			return ""
		}
		return lookup(subtags[0] + "-")
	}
	code := lookupTag(p.LocaleTag)
	if code == "" && p.Page != nil {
		first, _, _ := strings.Cut(p.Page.Lang(), ",")
		code = lookupTag(first)
	}
	return cmp.Or(code, lookup(""))
}
